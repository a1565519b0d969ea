# shellcheck shell=bash
# Sourced by `fetch`: runs a long stage of work, and shows how far it is.

readonly PLAIN_LINE_EVERY_S=15

# show_progress LABEL MEASURE SECONDS: a terminal gets the same line again, anything else a new one.
show_progress() {
    local measured format='%s\n'
    measured=$("$2")
    [[ -t 2 ]] && format='\r%s\e[K'
    # shellcheck disable=SC2059 # it is one of the two above
    printf "$format" "  $1: ${measured:+$measured, }$3 s" >&2
}

# watch_progress LABEL MEASURE: until it is killed, or the script has ended.
watch_progress() {
    local seconds=0
    while sleep 1 &>/dev/null && kill -0 $$ 2>/dev/null; do
        seconds=$((seconds + 1))
        if [[ -t 2 ]] || ((seconds % PLAIN_LINE_EVERY_S == 0)); then
            show_progress "$1" "$2" $seconds
        fi
    done
}

# with_progress LOG LABEL MEASURE COMMAND...: the function MEASURE prints how far COMMAND is.
# COMMAND writes to LOG, and stays in the foreground, where Ctrl-C reaches it.
with_progress() {
    local started=$SECONDS status=0 watcher
    : >"$1"
    show_progress "$2" "$3" 0
    # Its last sleep outlives it, and must hold neither the script's output nor its lock.
    watch_progress "$2" "$3" >/dev/null 9<&- &
    watcher=$!
    "${@:4}" &>"$1" || status=$?
    kill $watcher
    wait $watcher || true
    ((status != 0)) || show_progress "$2" "$3" $((SECONDS - started))
    [[ ! -t 2 ]] || echo >&2
    return $status
}
