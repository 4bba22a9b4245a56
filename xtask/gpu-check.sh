#!/bin/sh
# Runs every case on ref and on every device of this machine, and leaves the details in report.txt.
# It fails on any finding, apart from those of the cases that are kept for the bugs they show. A case that
# no device here can take is listed as inconclusive.
cd "$(dirname "$0")" || exit 2
export KERF_TOOLCHAINS="$PWD/toolchains" PATH="$PATH:$PWD/bin"

./kerf targets | tee report.txt
failed=0
for group in cases/*; do
  ./kerf run "$group"/* >group.txt 2>&1
  code=$?
  echo "$group:" $(sed -n 's/^cases\/[^ ]*: //p' group.txt | sort | uniq -c)
  grep '^cases/[^ ]*: ' group.txt | grep -v ': agree$\|: compiled$'
  case $group in
    cases/found | cases/haystacks | cases/live-bugs | cases/vendor | cases/verdicts) [ $code -ne 2 ] && [ $code -ne 4 ] || failed=1 ;;
    *) [ $code -eq 0 ] || [ $code -eq 3 ] || failed=1 ;;
  esac
  cat group.txt >>report.txt
done
rm group.txt
exit $failed
