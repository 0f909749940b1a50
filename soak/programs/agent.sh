# Every agent of the soak. It tells the ledger what it does, so the checks need not take Deskmoot's word.
job=$DESKMOOT_JOB run=${DESKMOOT_JOB%%.*} step=${DESKMOOT_JOB#*.}

note() { echo "$1 $job $DESKMOOT_ATTEMPT $PWD" >>"$SOAK_LEDGER"; }

# Two such changes pass the check alone, and fail it together.
take_free_number() {
  mkdir -p numbers && rm -f "numbers/$run" || return
  number=1
  while grep -rqx "$number" numbers; do number=$((number + 1)); done
  echo "$number" >"numbers/$run"
}

implement() {
  mkdir -p work && echo "attempt $DESKMOOT_ATTEMPT" >>"work/$job" || return
  note wrote

  rm -f "work/$run.flaw"
  case "$step $prompt" in
    implement-1*CARELESSLY* | c1-implement-1*CARELESSLY*) echo FLAW >"work/$run.flaw" ;;
    *NUMBERED*) take_free_number ;;
    *CONTESTED*) echo "$run" >latest.txt ;;
  esac
}

note began
grep -qsx 'state: done' "$ATDD_WORKFLOW_ROOT/jobs/$run/$step.yaml" && note repeated
prompt=$(cat)

case $DESKMOOT_ACTION in
  implement) implement || exit 1; answer='{"decision":"implemented","summary":"Written."}' ;;
  review) answer='{"decision":"approved","summary":"Read."}' ;;
  *) answer='Go ahead as the recipe says.' ;;
esac
if [ "$step" = rank ]; then
  ranking=$(echo "$prompt" | sed -n 's/^## Change \([A-H]\)$/"\1"/p' | tr '\n' ,)
  answer='{"decision":"approved","summary":"Compared.","ranking":['${ranking%,}']}'
fi

sleep 0.1
echo "$answer" || exit 1
note answered
