# The Spark plugin: libfaro_jni.so, and faro-spark.jar, which holds it with the Java classes.

# The JDK's headers are the same for every Linux, so a cross build uses the host's.
find_package(Java 25 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(SET jdk NORMALIZE ${javac}/../..)

file(GLOB glue CONFIGURE_DEPENDS native/*.c)
add_library(faro_jni MODULE ${glue})
target_include_directories(faro_jni SYSTEM PRIVATE ${jdk}/include ${jdk}/include/linux)
faro_embed(faro_jni)

# Maven makes the jar of classes, and the library is added to a copy, so a change to the C does not
# have to wait for Maven.
find_program(FARO_MAVEN mvn REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(GLOB_RECURSE java_sources CONFIGURE_DEPENDS src/main/*.java)
set(classes ${CMAKE_CURRENT_BINARY_DIR}/target/faro-spark.jar)
add_custom_command(
  OUTPUT ${classes}
  COMMAND ${CMAKE_COMMAND} -E env --modify "MAVEN_OPTS=string_append: -XX:TieredStopAtLevel=1"
          ${FARO_MAVEN} --batch-mode --quiet --file ${CMAKE_CURRENT_SOURCE_DIR}/pom.xml
          -Dfaro.build.dir=${CMAKE_CURRENT_BINARY_DIR}/target package
  COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${classes}
  DEPENDS pom.xml ${java_sources}
  COMMENT "Compiling the Spark plugin's Java"
  VERBATIM)

set(jar ${PROJECT_BINARY_DIR}/faro-spark.jar)
set(platform native/linux-${CMAKE_SYSTEM_PROCESSOR})
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${platform}
  COMMAND ${CMAKE_STRIP} --strip-debug -o ${platform}/libfaro_jni.so $<TARGET_FILE:faro_jni>
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/licenses/faro_jni META-INF/licenses
  COMMAND ${CMAKE_COMMAND} -E copy ${classes} partial.jar
  COMMAND ${Java_JAR_EXECUTABLE} --update --file partial.jar ${platform} META-INF/licenses
  COMMAND ${CMAKE_COMMAND} -E rename partial.jar ${jar}
  DEPENDS ${classes} faro_jni
  COMMENT "Packing faro-spark.jar"
  VERBATIM)
add_custom_target(faro_jar ALL DEPENDS ${jar})

if(FARO_BUILD_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/spark ${PROJECT_BINARY_DIR}/tests/spark)
endif()
