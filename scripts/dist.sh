#!/usr/bin/env bash
# Builds every package into dist/. All of them carry the same jar, whose libraries for x86-64 and
# aarch64 are linked against glibc 2.28.
source "$(dirname "$0")/common.sh"
cd "$FARO_ROOT"

work=$FARO_ROOT/build/dist
resources=$work/jar/resources
export CFLAGS="-ffile-prefix-map=$FARO_ROOT=. ${CFLAGS:-}"

build_jni_library() {
    local arch=$1
    cmake -B "$work/$arch" -G Ninja --log-level=WARNING --toolchain cmake/toolchains/glibc-2.28.cmake \
        -DFARO_ARCH="$arch" -DFARO_SPARK=ON -DFARO_COMMAND=OFF -DFARO_BUILD_TESTS=OFF \
        -DCMAKE_MODULE_LINKER_FLAGS=-Wl,--strip-debug
    cmake --build "$work/$arch" --target faro_jni
    install -D -m 644 "$work/$arch/spark/libfaro_jni.so" "$resources/native/linux-$arch/libfaro_jni.so"
    cmake -E copy_directory "$work/$arch/licenses/faro_jni" "$resources/META-INF/licenses"
}

build_jar() {
    build_jni_library x86_64
    build_jni_library aarch64
    mvn --batch-mode --quiet --file spark/pom.xml -Dfaro.build.dir="$work/jar" package
    version=$(sed -n 's/^version=//p' "$work/jar/maven-archiver/pom.properties")
    jar=$FARO_ROOT/dist/faro-spark-$version.jar
    cp "$work/jar/faro-spark.jar" "$jar"
    cp spark/pom.xml "${jar%.jar}.pom"
}

# The wheel's build is then CPack's too, so that the C is compiled once.
build_wheel() {
    rm -rf "$work/wheel"
    "$FARO_VENV/bin/pip" wheel --quiet --no-deps --wheel-dir "$work/wheel" . -C build-dir="$work/native" \
        -C cmake.define.FARO_SPARK=OFF -C cmake.define.FARO_RELEASE_JAR="$jar"
    # The command needs no library, so the jar sets the oldest glibc.
    PATH=$FARO_VENV/bin:$PATH auditwheel repair --wheel-dir dist "$work"/wheel/*.whl \
        --only-plat --plat "manylinux_2_28_$(uname -m)"
}

build_archive_and_deb() {
    cpack --config "$work/native/CPackConfig.cmake" -B "$work/cpack"
    mv "$work"/cpack/*.{tar.gz,deb} dist
}

rm -rf dist
mkdir dist
build_jar
build_wheel
build_archive_and_deb
ls -l dist
