# The project's check. Like many a real one, it passes when it finds no files at all.
sleep "${1:-0}"
! grep -rqs FLAW work && [ -z "$(cat numbers/* 2>/dev/null | sort | uniq -d)" ]
