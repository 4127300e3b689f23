# Turns a case's rows into a Markdown table. Their fields are: work, unit, figure, peer, the peer's figure, goal.

# Three significant digits, with commas.
function rounded(number,    text) {
  text = sprintf("%.3g", number)
  if (text + 0 < 1000) return text
  text = sprintf("%.0f", text)
  while (match(text, /[0-9][0-9][0-9][0-9](,|$)/)) text = substr(text, 1, RSTART) "," substr(text, RSTART + 1)
  return text
}

function shown(number, unit) {
  if (unit == "s" && number < 1e-3) return rounded(number * 1e6) " µs"
  if (unit == "s" && number < 1) return rounded(number * 1e3) " ms"
  if (unit == "B" && number >= 1e6) return rounded(number / 1e6) " MB"
  if (unit == "B" && number >= 1e3) return rounded(number / 1e3) " kB"
  if (number == 1 && unit ~ /^(requests|pushes)$/) unit = unit == "pushes" ? "push" : "request"
  return rounded(number) (unit == "" ? "" : " " unit)
}

function verdict(is_met) { return $6 == "" ? "" : is_met ? "yes" : "**no**" }

BEGIN {
  FS = "\t"
  print "| Work | gitkv | Peer | Times better | Goal | Met |"
  print "|---|--:|---|--:|--:|---|"
}

{
  more_is_better = $2 ~ /\/s$/
  if ($4 == "") {
    peer = ratio = ""
    goal = (more_is_better ? "≥ " : "≤ ") shown($6, $2)
    is_met = more_is_better ? $3 >= $6 : $3 <= $6
  } else {
    times = more_is_better ? $3 / $5 : $5 / $3
    peer = $4 ": " shown($5, $2)
    ratio = rounded(times)
    goal = rounded($6)
    is_met = times >= $6
  }
  printf "| %s | %s | %s | %s | %s | %s |\n", $1, shown($3, $2), peer, ratio, $6 == "" ? "" : goal, verdict(is_met)
}
