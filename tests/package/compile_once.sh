#!/bin/sh
# A compiler launcher with which all copies of the sources share their objects, wherever they lie.
# Each copy is still preprocessed, so a file that a package lacks is noticed.
set -e

flags= previous=
for word; do
  case $word in -[fmO]* | -std=*) flags="$flags $word" ;; esac
  if [ "$previous" = -o ]; then object=$word; fi
  previous=$word
done

# This leaves the text, with no path in it, in the object's place.
"$@" -E -P -w -U__FILE__ -D__FILE__='""'
cd "$(dirname "$object")"
name=$(basename "$object")
mv "$name" "$name.ii"
# The locale is a part of the key, and Cargo sets this one.
LC_ALL=C ccache "$1" $flags -w -c "$name.ii" -o "$name"
rm "$name.ii"
