# Sourced by a suite, from the project's root, to install outside programs into $TOOLS.
TOOLS=${STAGEWIRE_TOOLS:-$PWD/.tools}
mkdir -p "$TOOLS"

# need_python NAME PACKAGE...: a virtual environment in $TOOLS/NAME.
need_python() {
  [ -f "$TOOLS/$1/.ready" ] && return
  python3 -m venv "$TOOLS/$1" && "$TOOLS/$1/bin/pip" install --quiet "${@:2}" && touch "$TOOLS/$1/.ready"
}

# need_conda NAME PACKAGE...: a conda-forge environment in $TOOLS/NAME.
need_conda() {
  [ -f "$TOOLS/$1/.ready" ] && return
  micromamba create --quiet --yes --prefix "$TOOLS/$1" --channel conda-forge "${@:2}" && touch "$TOOLS/$1/.ready"
}

# need_debian PACKAGE...
need_debian() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq && "${as_root[@]}" apt-get install -qq --yes "$@" >/dev/null
}

# need_packages FOLDER: the npm packages of a folder that has its own package.json and lockfile.
need_packages() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] || npm ci --prefix "$1" --no-audit --no-fund
}

# Puts `onetrace`, `onetrace-verify` and their Python on the PATH.
need_onetrace() {
  need_python onetrace onetrace==0.4.0 onetrace-verify==0.4.0
  export PATH="$TOOLS/onetrace/bin:$PATH"
}

# need_node MAJOR: that Node as $TOOLS/nodeMAJOR/bin/node.
need_node() {
  need_conda "node$1" "nodejs=$1"
}
