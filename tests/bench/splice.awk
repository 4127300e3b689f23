# Prints a page with the file `table` between the marks of the case `name`, which go in a new section if it has none.

function print_table(    line) {
  print opening
  while ((getline line < table) > 0) print line
  print closing
  is_placed = 1
}

BEGIN {
  opening = "<!-- bench: " name " -->"
  closing = "<!-- end -->"
}
$0 == opening { print_table(); is_old = 1 }
!is_old { print }
$0 == closing { is_old = 0 }
END {
  if (is_placed) exit
  print "\n## " toupper(substr(name, 1, 1)) substr(name, 2) "\n"
  print_table()
}
