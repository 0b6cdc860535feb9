# faro_collect_licenses(TARGET PACKAGE...) gathers Faro's licence, and those of the Debian packages
# whose code is linked into TARGET, in licenses/TARGET under the build folder.
function(faro_collect_licenses target)
  set(folder ${PROJECT_BINARY_DIR}/licenses/${target})
  configure_file(${PROJECT_SOURCE_DIR}/LICENSE ${folder}/faro.txt COPYONLY)
  if(libc6 IN_LIST ARGN AND EXISTS /usr/share/common-licenses/LGPL-2.1) # Its notice only cites this.
    configure_file(/usr/share/common-licenses/LGPL-2.1 ${folder}/LGPL-2.1.txt COPYONLY)
  endif()
  foreach(package IN LISTS ARGN)
    set(license /usr/share/doc/${package}-dev/copyright)
    if(EXISTS ${license})
      configure_file(${license} ${folder}/${package}.txt COPYONLY)
    else()
      message(WARNING "${license} is missing, so packages from this build will lack that licence.")
    endif()
  endforeach()
endfunction()
