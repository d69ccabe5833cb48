# Completes commands and flags from the program's own help, and otherwise file names.
_voxcaliper() {
  local program=${1/#\~/$HOME} typed=$2 command=() words
  if [[ $program == *-cli ]] && ((COMP_CWORD > 1)); then
    command=("${COMP_WORDS[1]}")
  fi
  if [[ $typed == -* ]]; then
    words=$("$program" "${command[@]}" --help 2>/dev/null |
      sed -nE 's/^ +(-[a-z?], +)?(--[a-z-]+).*/\2/p')
  elif [[ $program == *-cli ]] && ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -nE 's/^  ([a-z][a-z-]*) .*/\1/p')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$typed")
}
complete -o default -F _voxcaliper voxcaliper voxcaliper-cli
