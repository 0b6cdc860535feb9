#!/usr/bin/env bash
# Prints a JAVA_HOME that a Spark version runs on, installing it first if need be.
# Usage: java-home.sh [SPARK_VERSION]   (default: the newest)
source "$(dirname "$0")/common.sh"

case ${1:-} in
3.* | 4.0.* | 4.1.*) # These do not start on Java 25.
    "$FARO_ROOT/scripts/install.sh" jdk17 >&2
    echo "${FARO_JAVA17_HOME:-/usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture)}"
    ;;
*)
    "$FARO_ROOT/scripts/install.sh" java >&2
    echo "${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")}"
    ;;
esac
