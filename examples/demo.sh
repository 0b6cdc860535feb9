#!/usr/bin/env bash
# Runs partition, sort and aggregate on a generated table, and shows what each did.
set -eu

build=$(cd "${FARO_BUILD:-$(dirname "$0")/../build}" && pwd)
PATH=$build:$PATH
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

step() {
    printf '\n== %s\n' "$1"
}

show() {
    printf '\n$ %s\n' "$1"
    eval "$1" 2>&1
}

step "A table of 500,000 sales"
awk 'BEGIN {
    srand(1)
    split("Lisbon|Oslo|Quito|Nairobi|\"Washington, D.C.\"", cities, "|")
    print "id,day,city,customer,amount"
    for (id = 1; id <= 500000; id++)
        printf "%d,2026-%02d-%02d,%s,C%05d,%d.%02d\n", id, 1 + rand() * 12, 1 + rand() * 28,
            cities[1 + int(rand() * 5)], rand() * 20000, rand() * rand() * 1000, rand() * 100
}' >sales.csv
show 'head -n 4 sales.csv'

step "Partition by customer as Spark would, in less memory than the table takes"
show 'faro partition sales.csv --key customer --partitions 4 --output parts --memory 8M --stats'
show 'wc -l parts/*'

step "Partition by value, into directories that Spark, DuckDB and Polars read"
show 'faro partition sales.csv --key city --by-value --output cities'
show 'wc -l cities/*/*'

step "Sort by day, and within a day from the largest amount down"
show 'faro sort sales.csv --key day,amount:desc --output sorted.csv --memory 8M'
show 'head -n 4 sorted.csv'

step "Aggregate by city, with exact sums"
show 'faro aggregate sales.csv --key city --count --sum amount --max amount --min day'

printf '\nTo try it on a file of your own: %q --help\n' "$build/faro"
