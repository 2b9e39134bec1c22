# Sourced by a suite. Packs the project as $TARBALL, and installs that in the new project $CONSUMER.
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
export CONSUMER=$scratch/consumer TARBALL=$scratch/stagewire.tgz
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false npm_config_prefer_offline=true

npm pack --loglevel=error --pack-destination "$scratch" >&2
mv "$scratch"/stagewire-*.tgz "$TARBALL"
mkdir "$CONSUMER"
echo '{ "private": true, "type": "module" }' >"$CONSUMER/package.json"
npm install --loglevel=error --prefix "$CONSUMER" "$TARBALL" "${ALSO_INSTALL[@]}"
