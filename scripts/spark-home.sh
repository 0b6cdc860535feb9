#!/usr/bin/env bash
# Prints a SPARK_HOME for a Spark version, downloading it first if need be.
# Usage: spark-home.sh [VERSION]   (default: the newest in spark-versions.txt)
source "$(dirname "$0")/common.sh"

version=${1:-$(tail -n 1 "$FARO_ROOT/scripts/spark-versions.txt")}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "'$version' is not a Spark version, such as 4.3.0."

# The pyspark package is a whole Spark distribution: bin/, sbin/, jars/ and python/lib/.
download() {
    echo "Downloading Spark $version (about 450 MB) into $FARO_CACHE/spark"
    "$FARO_ROOT/scripts/install.sh" pip
    "$FARO_VENV/bin/pip" install --quiet --no-deps --no-compile --no-cache-dir \
        --target "$1/site" "pyspark==$version"
    mv "$1"/site/pyspark/{bin,sbin,jars,python} "$1"
    rm -r "$1/site"
}

cached "$FARO_CACHE/spark/$version" download
echo "$FARO_CACHE/spark/$version"
