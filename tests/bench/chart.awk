# Draws a page's rows that have a peer and a goal as SVG: a bar for how many times better gitkv is, a tick for the goal.

function number(text) {
  gsub(/,/, "", text)
  return text + 0
}

function escaped(text) {
  gsub(/`/, "", text)
  gsub(/&/, "\\&amp;", text)
  gsub(/</, "\\&lt;", text)
  return text
}

# The scale is logarithmic, from a tenth to a thousand.
function x_of(ratio) {
  ratio = ratio < 0.1 ? 0.1 : ratio > 1000 ? 1000 : ratio
  return LABELS + DECADE * (1 + log(ratio) / log(10))
}

function text_at(x, y, anchor, text) {
  return sprintf("<text x='%.0f' y='%d' text-anchor='%s'>%s</text>\n", x, y, anchor, escaped(text))
}

function box(from, to, top, height, colour) {
  return sprintf("<rect x='%.0f' y='%d' width='%.0f' height='%d' fill='%s'/>\n", from < to ? from : to, top,
                 from < to ? to - from : from - to, height, colour)
}

BEGIN {
  FS = " *[|] *"
  LABELS = 560; DECADE = 90; LINE = 18; TOP = 48
  WIDTH = LABELS + 4 * DECADE + 60
  y = TOP
}

/^<!-- bench: / { y += LINE / 2 }

$5 ~ /^[0-9]/ && $6 ~ /^[0-9]/ && NF == 8 {
  sub(/: [^:]*$/, "", $4)
  bars = bars text_at(LABELS - 8, y + 12, "end", $2 " / " $4)
  bars = bars box(x_of(1), x_of(number($5)), y + 2, LINE - 5, $7 == "yes" ? "#2b7bba" : "#e08214")
  bars = bars box(x_of(number($6)) - 1, x_of(number($6)) + 1, y, LINE - 1, "#222")
  bars = bars text_at(WIDTH - 8, y + 12, "end", $5 "×")
  y += LINE
}

END {
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n",
         WIDTH, y + 8
  printf "%s", box(0, WIDTH, 0, y + 8, "#fff")
  printf "%s", text_at(WIDTH / 2, 18, "middle", "How many times better gitkv is than the peer. A tick is the goal; an orange bar misses it.")
  for (power = -1; power <= 3; ++power) {
    printf "%s", text_at(x_of(10 ^ power), TOP - 4, "middle", 10 ^ power "×")
    printf "%s", box(x_of(10 ^ power), x_of(10 ^ power) + 1, TOP, y - TOP, "#ccc")
  }
  print bars "</svg>"
}
