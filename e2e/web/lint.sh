#!/bin/sh
# Type-checks the web app's scripts, and lints them and its style sheets. Arguments, such as --write, go to Biome.
set -eu

cd "$(dirname "$0")/../.."
export LOOPGEN_E2E_TOOLS="${LOOPGEN_E2E_TOOLS:-$PWD/target/e2e-tools}"
e2e/web/install.sh
bin=$LOOPGEN_E2E_TOOLS/web/node_modules/.bin

"$bin/tsc" --project e2e/web/tsconfig.json
"$bin/biome" check --config-path e2e/web/biome.json --error-on-warnings "$@" src/web/assets/*.js src/web/assets/*.css
