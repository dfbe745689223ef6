# Completion for grinder and grinder-agent. It reads their --help, so it knows whatever they do.
# shellcheck shell=bash

_grinder_subcommands() {
  sed -nE '/^[A-Z].*commands:$/,/^$/s/^  ([a-z-]+).*/\1/p' <<<"$1"
}

_grinder() {
  local current=$2 previous=$3 command=("${1/#\~/$HOME}") help index word words
  help=$("${command[@]}" --help 2>/dev/null)
  for ((index = 1; index < COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    if [ "$word" = -- ]; then
      # The rest is the test's own command line.
      declare -F _command_offset >/dev/null && _command_offset $((index + 1))
      return 0
    elif _grinder_subcommands "$help" | grep -qxF -- "$word"; then
      command+=("$word")
      help=$("${command[@]}" --help 2>/dev/null)
    fi
  done

  # After an option that takes a value, no reply leaves bash to complete file names.
  if [[ $previous == = ]] || { [[ $previous =~ ^-[-a-z]+$ ]] && grep -qE -- "^  (\S+,)?$previous(,\S+)? [A-Z]" <<<"$help"; }; then
    return 0
  elif [[ $current == -* ]]; then
    words=$(grep -oE '^  -\S+' <<<"$help" | grep -oE -- '--[a-z0-9-]+')
  else
    words=$(_grinder_subcommands "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _grinder grinder grinder-agent
