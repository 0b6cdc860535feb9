# How the command is linked. As one static file it runs on any Linux, so the wheel can carry it to
# old clusters, and it starts without a dynamic loader, which on a small file costs as much as the job.
include(CMakeDependentOption)
cmake_dependent_option(FARO_STATIC_COMMAND "Link the command statically" ON "NOT FARO_SANITIZE" OFF)

if(FARO_STATIC_COMMAND)
  faro_link_statically(faro lz4 zstd snappy lzf xxhash deflate z json-c md sqlite3)
  # Snappy is C++, and its archive, unlike its shared library, does not say so.
  target_link_libraries(faro_static INTERFACE $<BUILD_LOCAL_INTERFACE:-l:libstdc++.a>)

  # The linker warns of two ways in which a static program may load shared libraries. The first is
  # closed by static_resolver.c; the other is SQLite's extensions, which are never enabled.
  target_sources(faro PRIVATE ${CMAKE_CURRENT_LIST_DIR}/static_resolver.c)
  target_link_options(faro PRIVATE -static-pie LINKER:--wrap=getaddrinfo,--no-warnings)
endif()

faro_collect_licenses(faro
  libc6 liblz4 libzstd libsnappy liblzf libxxhash libdeflate uthash zlib1g libjson-c libmd libsqlite3)
