# shellcheck shell=bash
# Completes commands and flags from askq's own --help. Anything else completes as a file's name.

# _askq_commands PROGRAM [GROUP]: the commands, or those in a group such as db.
_askq_commands() {
    "$1" ${2:+"$2"} --help 2>/dev/null | sed -En "s/^  (${2:+$2 })([a-z][a-z-]*).*/\2/p"
}

_askq() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command=() choices word
    choices=$(_askq_commands "$program")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $choices && $word ]] && grep -qxF -- "$word" <<<"$choices"; then
            command+=("$word")
            choices=
            if ((${#command[@]} == 1)); then choices=$(_askq_commands "$program" "$word"); fi
        fi
    done

    local help
    help=$("$program" "${command[@]}" --help 2>/dev/null)
    if [[ $current == -* ]]; then
        choices="--help $(sed -En 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")"
    elif [[ $previous == --* && $help =~ "  $previous "([a-z]+(\|[a-z]+)+) ]]; then
        choices=${BASH_REMATCH[1]//|/ }
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _askq askq
