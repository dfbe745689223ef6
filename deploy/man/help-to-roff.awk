# One --help text as roff. `command` is empty for the program's own.

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

NR == 1 {
  print command == "" ? ".SH OPTIONS" : ".SH " toupper(command)
  if (command != "") print escaped($0) "."
  next
}

/^Usage:/ || /^$/ { next }

# Each command repeats these, and the page gives them once.
command != "" && /^  -h,--help/ { next }
/^[^ ]/ { skipping = command != "" && $0 == "Connection:" }
skipping { next }

/^[A-Z].*:$/ {
  in_examples = /^Example/
  if (headings++ > 0 || $0 != "Options:") print ".SS " escaped(substr($0, 1, length($0) - 1))
  next
}

in_examples && /^  / { print ".nf\n" escaped(substr($0, 3)) "\n.fi"; next }

# The description of an option too long to share its line.
/^   / { sub(/^ +/, ""); print escaped($0); next }

/^  / {
  line = substr($0, 3)
  # The descriptions start in one column, sometimes after a single space.
  gap = match(line, /  +/) ? RSTART : substr(line, 26, 1) == " " && length(line) > 45 ? 26 : length(line) + 1
  term = substr(line, 1, gap - 1)
  description = substr(line, gap)
  sub(/^ +/, "", description)
  gsub(/,-/, ", -", term)
  print ".TP\n\\fB" escaped(term) "\\fR"
  if (description != "") print escaped(description)
  next
}

{ print ".PP\n" escaped($0) }
