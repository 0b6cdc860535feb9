# What `cmake --install`, CPack and the wheel hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)
set(generated ${PROJECT_BINARY_DIR}/package)

install(TARGETS faro_shared faro_static EXPORT faro INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# The service and its client are part of the command, not of libfaro.
install(DIRECTORY include/faro TYPE INCLUDE REGEX "/(service|client)[.]h$" EXCLUDE)
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/faro)
write_basic_package_version_file(${generated}/faro-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(EXPORT faro NAMESPACE faro:: FILE faro-config.cmake DESTINATION ${package_folder})
install(FILES ${generated}/faro-config-version.cmake DESTINATION ${package_folder})

# The paths are relative to the file, so that the archive works wherever it is unpacked.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE headers_from_libdir)
list(JOIN FARO_LINKED_LIBRARIES " -l" linked_libraries)
configure_file(cmake/faro.pc.in ${generated}/faro.pc @ONLY)
install(FILES ${generated}/faro.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(FARO_COMMAND)
  add_custom_command(OUTPUT ${generated}/faro.1
    COMMAND faro help --man > ${generated}/faro.1 DEPENDS faro)
  add_custom_target(faro_man ALL DEPENDS ${generated}/faro.1)
  install(TARGETS faro)
  install(FILES systemd/faro.service DESTINATION lib/systemd/system)
  install(FILES ${generated}/faro.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses/faro/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses)
endif()

set(FARO_RELEASE_JAR "" CACHE FILEPATH "A jar to package in place of the one that FARO_SPARK builds")
if(FARO_RELEASE_JAR)
  set(jar ${FARO_RELEASE_JAR})
elseif(FARO_SPARK)
  set(jar ${PROJECT_BINARY_DIR}/faro-spark.jar)
endif()
if(jar)
  install(FILES ${jar} DESTINATION ${CMAKE_INSTALL_DATADIR}/faro RENAME faro-spark.jar)
endif()

if(SKBUILD)
  set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
  install(TARGETS faro DESTINATION ${SKBUILD_SCRIPTS_DIR} ${wheel})
  install(FILES ${jar} DESTINATION faro_shuffle RENAME faro-spark.jar ${wheel})
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses/faro/ DESTINATION faro_shuffle/licenses ${wheel})
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The Faro project")
set(CPACK_PACKAGE_DESCRIPTION
  "Partitions, sorts and aggregates data larger than memory: a command, a C
library and a shuffle plugin for Apache Spark.")
set(CPACK_PACKAGE_FILE_NAME faro-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
# What a program needs in order to link libfaro.a.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "liblz4-dev, libzstd-dev, libsnappy-dev, liblzf-dev, libxxhash-dev, libdeflate-dev")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
