# How the command is linked. It is one file that needs only glibc, so the wheel can carry it, and so
# that sorting a small file does not first load and relocate the service's libraries.
option(FARO_STATIC_COMMAND "Link the command's libraries, all but glibc, statically" ON)

if(FARO_STATIC_COMMAND)
  faro_link_statically(faro lz4 zstd snappy lzf xxhash deflate z json-c md sqlite3)
  # Snappy is C++, and its archive, unlike its shared library, does not say so.
  target_link_libraries(faro_static INTERFACE $<BUILD_LOCAL_INTERFACE:-l:libstdc++.a>)
endif()

faro_collect_licenses(faro
  liblz4 libzstd libsnappy liblzf libxxhash libdeflate uthash zlib1g libjson-c libmd libsqlite3)
