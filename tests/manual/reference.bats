# The manual's links lead somewhere, and it names all that the program takes, and nothing else.
# shellcheck disable=SC2016 # The backticks are Markdown's.

load ../support/common

setup_file() {
  local gitkv=${GITKV_BUILD:-$BATS_TEST_DIRNAME/../../build}/gitkv name
  for name in $("$gitkv" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p'); do
    "$gitkv" "$name" --help >"$BATS_FILE_TMPDIR/$name.help"
  done
}

setup() { cd "$BATS_TEST_DIRNAME/../.." || return; }

# none WHAT <LINES
none() { is "$1: $(sort -u | xargs)" "$1: "; }

prose() { awk '/^```/ { in_code = !in_code; next } !in_code' "$1"; }
links_in() { grep -oP '\]\(\K[^)]+' | grep -v '^https://' || true; }
# As GitHub makes them.
anchors_of() { prose "$1" | sed -nE '/^#+ /{s///; s/[^[:alnum:] _-]//g; y/ /-/; s/.*/\L&/p}'; }

subcommands() { basename -s .help "$BATS_FILE_TMPDIR"/*.help; }
options_of() { sed -nE 's/^  (-[a-z],|   ) (--[a-z-]+).*/\2/p' "$BATS_FILE_TMPDIR/$1.help"; }
# listed_by COMMAND: the mount options or settings in its help.
listed_by() { sed '/^Options:/,$d; /^General/,$d' "$BATS_FILE_TMPDIR/$1.help" | grep -oP '^  \K[a-z_]+'; }

@test "every link leads to a file and a heading, and the README lists every page" {
  local page link file
  for page in README.md docs/*.md; do
    for link in $(prose "$page" | links_in); do
      file=$(dirname "$page")/${link%%#*}
      [[ $link != '#'* ]] || file=$page
      [[ -e $file && ($link != *'#'* || $'\n'$(anchors_of "$file")$'\n' == *$'\n'${link#*#}$'\n'*) ]] || echo "$page:$link"
    done
  done | none 'broken links'
  for page in docs/*.md; do grep -qF "]($page) |" README.md || echo "$page"; done | none 'pages not in the table'
}

@test "every path that the manual names in the tree, and every page that the tree names, exists" {
  local path
  {
    grep -ohP '`\K(engine|fs|mount-tools|packaging|tests)/[\w./-]+(?=[` ])' README.md docs/*.md
    grep -ohP '`\K\w+/\w+\.(bats|cc)(?=`)' docs/promises.md | sed 's|^|tests/|'
    grep -rohP --exclude-dir={node_modules,dist} '\bdocs/[a-z]+\.md' engine fs mount-tools packaging
  } | while read -r path; do [[ -e $path ]] || echo "$path"; done | none 'missing paths'
}

@test "each subcommand is in the command's table, and its options are there or on a page that its row links to" {
  local name row pages option
  (($(subcommands | wc -l) > 20 && $(options_of put | wc -l) > 5))
  for name in $(subcommands); do
    row=$(grep -P "^\| (\`[^\`]+\`, )*\`$name\b" docs/command.md) || echo "$name"
    mapfile -t pages < <(links_in <<<"$row" | sed 's/#.*//; /^$/d; s|^|docs/|')
    for option in $(options_of "$name"); do
      grep -qP -- "$option(?![\w-])" docs/command.md "${pages[@]}" || echo "$name:$option"
    done
  done | none undocumented
}

@test "each mount option, setting and xattr is in its table" {
  local name options settings xattrs
  options=$(listed_by mount)
  settings=$(listed_by config)
  xattrs=$(grep -rohP '"\Kuser\.gitkv\.[a-z]+' engine fs)
  {
    for name in $options; do grep -qP "^\| \`${name}[=\`]" docs/mount.md || echo "$name"; done
    for name in $settings; do grep -qP "^\| [^|]*\`$name\`" docs/command.md || echo "$name"; done
    for name in $xattrs; do grep -qF "\`$name\`" docs/mount.md || echo "$name"; done
  } | none undocumented
}

@test "the manual gives gitkv no subcommand or option that it lacks" {
  local page name words option
  for page in README.md docs/*.md; do
    sed -n '/^```./,/^```$/s/^\(\$ \)\?gitkv /`&/p' "$page"
    # The scheme of encryption has labels that start in the same way.
    prose "$page" | sed '/^## The scheme/,$d'
  done | grep -oP '`(\$ )?gitkv( -s \S+)? \K[a-z]+[^`#|&;]*' | sort -u | while read -r name words; do
    [[ -e $BATS_FILE_TMPDIR/$name.help ]] || echo "$name"
    for option in $words; do
      [[ $option != --?* ]] || grep -qE -- " $option( |$)" "$BATS_FILE_TMPDIR/$name.help" || echo "$name:$option"
    done
  done | none unknown
}

@test "the table of the environment has each variable that gitkv reads, and no other" {
  local table read
  table=$(sed -n '/^## Environment/,$p' docs/command.md | grep -oP '`\K[A-Z]+_[A-Z_]+' | sort)
  read=$({
    grep -rohP '(environment\("\K[A-Z_]+|"\K(GITKV|XDG)_[A-Z_]+)(?=")' engine fs mount-tools
    printf '%s\n' GITKV_{,NEW_}PASSWORD_FILE
  } | grep -vx HOME | sort -u)
  is "$table" "$read"
}
