# What the common tools do. The fields are described on `Tool` in tools.rs.
# Of the rows that fit a command, the one with most words wins, then the first.
# The program reads tools.json, which `UPDATE_GENERATED=1 cargo test` makes of this.

node:
  - { run: ava, does: [test], fixes: [-u, --update-snapshots] }
  - { run: borp, does: [test] }
  - { run: bun test, does: [test], fixes: [-u, --update-snapshots] }
  - { run: craco test, does: [test], once: [--watchAll=false, --ci], ciEndsWatch: true }
  - { run: deno test, does: [test], plain: [-A, --allow-*, --parallel, --doc] }
  - { run: hardhat test, does: [test] }
  - { run: jasmine, does: [test] }
  - { run: jest, does: [test], fixes: [-u, --updateSnapshot], plain: [--ci, --runInBand],
      changed: [--changedSince=, --onlyChanged, -o, --lastCommit, --changedFilesWithAncestor],
      reports: [--json, --outputFile=, --reporters=] }
  - { run: karma start, does: [test] }
  - { run: mocha, does: [test], watches: [-w], reports: [--reporter=, -R=, --reporter-option*=, -O=] }
  - { run: _mocha, does: [test] }
  - { run: ng test, does: [test], once: [--watch=false, --no-watch] }
  - { run: node --test, does: [test] }
  - { run: qunit, does: [test] }
  - { run: react-app-rewired test, does: [test], once: [--watchAll=false], ciEndsWatch: true }
  - { run: react-scripts test, does: [test], once: [--watchAll=false], ciEndsWatch: true }
  - { run: tap, does: [test] }
  - { run: tape, does: [test] }
  - { run: tsdx test, does: [test] }
  - { run: tsx --test, does: [test] }
  - { run: uvu, does: [test] }
  - { run: vitest, does: [test], once: [--run, run, --watch=false, --no-watch],
      fixes: [-u, --update], watches: [-w, --ui, watch, dev], ciEndsWatch: true, changed: [--changed=],
      reports: [--reporter=, --outputFile*=] }
  - { run: vitest bench }
  - { run: vp test, does: [test] }
  - { run: vue-cli-service test:unit, does: [test] }
  - { run: cypress run, does: [test], minor: true, endToEnd: true }
  - { run: playwright test, does: [test], minor: true, watches: [--ui], endToEnd: true,
      fixes: [-u, --update-snapshots*], changed: [--only-changed=], reports: [--reporter=] }
  - { run: biome check, does: [lint, format], fixes: [--write, --apply, --apply-unsafe, --unsafe],
      changed: &biome [--changed, --staged, --since=], reports: [--reporter=] }
  - { run: biome ci, does: [lint, format], changed: *biome, reports: [--reporter=] }
  - { run: biome lint, does: [lint], fixes: [--write, --apply, --apply-unsafe, --unsafe], changed: *biome,
      reports: [--reporter=] }
  - { run: deno lint, does: [lint] }
  - { run: eslint, does: [lint], reports: [--format=, -f=, --output-file=, -o=] }
  - { run: expo lint, does: [lint] }
  - { run: gts lint, does: [lint] }
  - { run: jshint, does: [lint] }
  - { run: next lint, does: [lint] }
  - { run: ng lint, does: [lint] }
  - { run: oxlint, does: [lint], reports: [--format=, -f=] }
  - { run: semistandard, does: [lint] }
  - { run: standard, does: [lint] }
  - { run: ts-standard, does: [lint] }
  - { run: tsdx lint, does: [lint] }
  - { run: tslint, does: [lint] }
  - { run: vp lint, does: [lint] }
  - { run: vp check, does: [lint, format] }
  - { run: vue-cli-service lint, does: [lint], checks: [--no-fix] }
  - { run: xo, does: [lint] }
  - { run: attw, does: [lint], minor: true }
  - { run: knip, does: [lint], minor: true }
  - { run: publint, does: [lint], minor: true }
  - { run: stylelint, does: [lint], minor: true }
  - { run: biome format, does: [format], fixes: [--write], changed: *biome }
  - { run: deno fmt, does: [format], checks: [--check] }
  - { run: oxfmt, does: [format], checks: [--check, --list-different], fixes: [--write] }
  - { run: prettier, does: [format], checks: [--check, -c, --list-different, -l], fixes: [--write, -w] }
  - { run: vp fmt, does: [format], checks: [--check], fixes: [--write] }
  - { run: astro check, does: [typecheck] }
  - { run: deno check, does: [typecheck] }
  - { run: flow, does: [typecheck] }
  - { run: nuxi typecheck, does: [typecheck] }
  - { run: nuxt typecheck, does: [typecheck] }
  - { run: svelte-check, does: [typecheck] }
  - { run: tsc, does: [typecheck, build], watches: [-w] }
  - { run: tsgo, does: [typecheck, build], watches: [-w] }
  - { run: vue-tsc, does: [typecheck, build], watches: [-w] }
  - { run: tsd, does: [typecheck, test] }
  - { run: tstyche, does: [typecheck, test] }
  - { run: astro build, does: [build] }
  - { run: babel, does: [build], watches: [-w] }
  - { run: bun build, does: [build] }
  - { run: bunchee, does: [build], watches: [-w] }
  - { run: esbuild, does: [build] }
  - { run: microbundle, does: [build], watches: [watch] }
  - { run: nest build, does: [build] }
  - { run: next build, does: [build] }
  - { run: ng build, does: [build] }
  - { run: nuxt build, does: [build] }
  - { run: parcel build, does: [build] }
  - { run: react-scripts build, does: [build] }
  - { run: rolldown, does: [build], watches: [-w] }
  - { run: rollup, does: [build], watches: [-w, -cw, -wc] }
  - { run: tsdown, does: [build], watches: [-w] }
  - { run: tsdx build, does: [build] }
  - { run: tsup, does: [build] }
  - { run: unbuild, does: [build] }
  - { run: vite build, does: [build], watches: [-w] }
  - { run: vue-cli-service build, does: [build] }
  - { run: webpack, does: [build], watches: [-w, serve] }
  - { run: cypress open, never: ends }
  - { run: next dev, never: ends }
  - { run: nodemon, never: ends }
  - { run: react-scripts start, never: ends }
  - { run: turbo watch, never: ends }
  - { run: webpack-dev-server, never: ends }
  - { run: gts fix, never: checks }
  - { run: lint-staged, never: checks }
  - { run: pretty-quick, checks: [--check] }
  - { run: bun publish, never: staysLocal }
  - { run: changeset publish, never: staysLocal }
  - { run: gh-pages, never: staysLocal }
  - { run: lerna publish, never: staysLocal }
  - { run: np, never: staysLocal }
  - { run: npm publish, never: staysLocal }
  - { run: pnpm publish, never: staysLocal }
  - { run: release-it, never: staysLocal }
  - { run: semantic-release, never: staysLocal }
  - { run: wrangler deploy, never: staysLocal }
  - { run: yarn publish, never: staysLocal }

rust:
  - { run: cargo test, does: [test], plain: &cargo [--workspace, --all, --locked, --all-features, --no-fail-fast] }
  - { run: cargo nextest run, does: [test], plain: *cargo }
  - { run: cargo insta test, does: [test], fixes: [--accept] }
  - { run: cargo llvm-cov, does: [test], minor: true }
  - { run: cargo tarpaulin, does: [test], minor: true }
  - { run: cargo build, does: [build], plain: *cargo }
  - { run: cargo check, does: [typecheck], plain: [--workspace, --all, --locked, --all-features, --all-targets] }
  - run: cargo clippy
    does: [lint]
    fixes: [--allow-dirty, --allow-staged]
    reports: [--message-format=]
    plain: [--workspace, --all, --locked, --all-features, --all-targets, --tests, --benches, --examples, --bins,
            --no-deps, --, -D*, -W*, -A*, --deny*, warnings, "clippy::*"]
  - { run: cargo fmt, does: [format], checks: [--check], plain: [--all, --, --check] }
  - { run: cargo-fmt, does: [format], checks: [--check], alone: false }
  - { run: rustfmt, does: [format], checks: [--check] }
  - { run: cargo deny, does: [lint], minor: true }
  - { run: cargo machete, does: [lint], minor: true }
  - { run: cargo shear, does: [lint], minor: true }
  - { run: cargo fix, never: checks }
  - { run: bacon, never: ends }
  - { run: cargo watch, never: ends }
  - { run: cargo insta review, never: ends }
  - { run: cargo publish, never: staysLocal }
  - { run: cargo release, never: staysLocal }

go:
  - { run: go test, does: [test], plain: [./..., -race], reports: [-json, -coverprofile=] }
  - { run: ginkgo, does: [test], watches: [watch] }
  - { run: gotestsum, does: [test], reports: [--junitfile=, --jsonfile=] }
  - { run: richgo test, does: [test] }
  - { run: go build, does: [build], plain: [./...] }
  - { run: goreleaser build, does: [build], minor: true }
  - { run: go mod tidy, checks: [-diff] }
  - { run: go vet, does: [lint], plain: [./...] }
  - { run: golangci-lint run, does: [lint], plain: [./...], changed: [--new, -n, --new-from-*=],
      reports: [--out-format=, --output.*=] }
  - { run: golint, does: [lint] }
  - { run: revive, does: [lint] }
  - { run: staticcheck, does: [lint], reports: [-f=] }
  - { run: gosec, does: [lint], minor: true }
  - { run: govulncheck, does: [lint], minor: true }
  - { run: gofmt, does: [format], checks: [-l, -d], fixes: [-w], onlyPrints: true }
  - { run: gofumpt, does: [format], checks: [-l, -d], fixes: [-w], onlyPrints: true }
  - { run: goimports, does: [format], checks: [-l, -d], fixes: [-w], onlyPrints: true }
  - { run: golangci-lint fmt, does: [format], checks: [--diff, -d] }
  - { run: gci write, never: checks }
  - { run: go fmt, never: checks }
  - { run: golines, fixes: [-w] }
  - { run: air, never: ends }
  - { run: goreleaser release, never: staysLocal }

python:
  - { run: pytest, does: [test], plain: [tests, tests/, test, test/], changed: [--testmon, --picked],
      reports: [--junitxml=, --junit-xml=, --html=, --self-contained-html, --json-report, --cov-report=] }
  - { run: py.test, does: [test] }
  - { run: django-admin test, does: [test] }
  - { run: django test, does: [test] }
  - { run: hatch test, does: [test] }
  - { run: manage.py test, does: [test], alone: false }
  - { run: nose2, does: [test] }
  - { run: stestr run, does: [test] }
  - { run: unittest, does: [test], alone: false, plain: [discover, -s, -t, ., tests, test] }
  - { run: flake8, does: [lint], reports: [--format=, --output-file=, --tee] }
  - { run: pycodestyle, does: [lint] }
  - { run: pyflakes, does: [lint] }
  - { run: pylint, does: [lint], reports: [--output-format=, -f=, --output=] }
  - { run: ruff, does: [lint], fixes: [--unsafe-fixes, --exit-non-zero-on-fix],
      reports: &ruff [--output-format=, --output-file=, -o=] }
  - { run: ruff check, does: [lint], fixes: [--unsafe-fixes, --exit-non-zero-on-fix],
      plain: [., src*, test*, --no-fix], reports: *ruff }
  - { run: hatch fmt, does: [lint, format], checks: [--check] }
  - { run: bandit, does: [lint], minor: true }
  - { run: pydocstyle, does: [lint], minor: true }
  - { run: autopep8, does: [format], checks: [--exit-code], fixes: [-i, --in-place], alone: false }
  - { run: black, does: [format], checks: [--check] }
  - { run: ruff format, does: [format], checks: [--check, --diff] }
  - { run: yapf, does: [format], checks: [--diff, -d], fixes: [-i, --in-place] }
  - { run: isort, does: [format], minor: true, checks: [--check-only, --check, -c] }
  - { run: autoflake, fixes: [-i, --in-place] }
  - { run: pyupgrade, never: checks }
  - { run: basedpyright, does: [typecheck] }
  - { run: mypy, does: [typecheck], reports: [--junit-xml=, --*-report=] }
  - { run: pyrefly check, does: [typecheck] }
  - { run: pyright, does: [typecheck], reports: [--outputjson] }
  - { run: pyright --verifytypes, does: [typecheck], minor: true }
  - { run: ty check, does: [typecheck] }
  - { run: build, does: [build], alone: false }
  - { run: flit build, does: [build] }
  - { run: hatch build, does: [build] }
  - { run: maturin build, does: [build] }
  - { run: pdm build, does: [build] }
  - { run: poetry build, does: [build] }
  - { run: setup.py sdist, does: [build], minor: true }
  - { run: uv build, does: [build] }
  - { run: manage.py runserver, never: ends }
  - { run: mkdocs serve, never: ends }
  - { run: ptw, never: ends }
  - { run: sphinx-autobuild, never: ends }
  - { run: flit publish, never: staysLocal }
  - { run: hatch publish, never: staysLocal }
  - { run: poetry publish, never: staysLocal }
  - { run: twine upload, never: staysLocal }
  - { run: uv publish, never: staysLocal }

jvm:
  - { run: mvn deploy, never: staysLocal }
  - { run: "mvn release:*", never: staysLocal }
  - { run: "mvn *:apply", never: checks }
  - { run: "mvn *:format", never: checks }
  - { run: mvn verify, does: [test, build], minor: true }
  - { run: mvn test, does: [test] }
  - { run: mvn package, does: [build] }
  - { run: mvn install, does: [build], minor: true }
  - { run: "mvn spotless:check", does: [format], plain: [] }
  - { run: "mvn checkstyle:check", does: [lint], plain: [] }
  - { run: gradle publish*, never: staysLocal }
  - { run: gradle --scan, never: staysLocal }
  - { run: gradle *Apply, never: checks }
  - { run: gradle *Format, never: checks }
  - { run: gradle build, does: [build] }
  - { run: gradle assemble*, does: [build] }
  - { run: gradle test*, does: [test] }
  - { run: gradle check, does: [test], minor: true }
  - { run: gradle detekt, does: [lint], plain: [] }
  - { run: gradle ktlintCheck, does: [lint], plain: [] }
  - { run: gradle lint*, does: [lint], plain: [] }
  - { run: gradle spotlessCheck, does: [format], plain: [] }
  - { run: sbt test, does: [test] }
  - { run: sbt scalafmtCheck*, does: [format] }

ruby:
  - { run: rspec, does: [test], reports: &ruby [--format=, -f=, --out=, -o=] }
  - { run: minitest, does: [test], alone: false }
  - { run: rails test, does: [test] }
  - { run: cucumber, does: [test], minor: true }
  - { run: rubocop, does: [lint], fixes: [-a, -A, -x, --autocorrect*, --auto-correct*], plain: [--parallel],
      reports: *ruby }
  - { run: standardrb, does: [lint], plain: [] }
  - { run: brakeman, does: [lint], minor: true }
  - { run: srb tc, does: [typecheck] }
  - { run: steep check, does: [typecheck] }
  - { run: gem build, does: [build] }
  - { run: guard, never: ends }
  - { run: gem push, never: staysLocal }

php:
  - { run: artisan test, does: [test], alone: false }
  - { run: codecept run, does: [test] }
  - { run: paratest, does: [test] }
  - { run: pest, does: [test] }
  - { run: pest --type-coverage, minor: true }
  - { run: phpspec run, does: [test] }
  - { run: phpunit, does: [test],
      reports: [--log-*=, --coverage-clover=, --coverage-cobertura=, --coverage-html=, --coverage-xml=] }
  - { run: simple-phpunit, does: [test] }
  - { run: tester, does: [test] }
  - { run: behat, does: [test], minor: true, endToEnd: true }
  - { run: phpcs, does: [lint], plain: [], reports: [--report, --report-*] }
  - { run: parallel-lint, does: [lint], minor: true }
  - { run: rector, does: [lint], minor: true, checks: [--dry-run, -n] }
  - { run: ecs, does: [format, lint] }
  - { run: php-cs-fixer check, does: [format, lint], plain: [--diff] }
  - { run: php-cs-fixer fix, does: [format, lint], checks: [--dry-run], plain: [--dry-run, --diff] }
  - { run: pint, does: [format, lint], checks: [--test], plain: [--test], changed: [--dirty, --diff=] }
  - { run: phpcbf, never: checks }
  - { run: phpstan, does: [typecheck], fixes: [--generate-baseline, -b],
      plain: [analyse, analyze, src, tests, -c, "*.neon*", --level*], reports: [--error-format=] }
  - { run: psalm, does: [typecheck], fixes: [--alter, --set-baseline, --update-baseline], plain: [],
      reports: [--output-format=, --report=] }

native:
  - { run: cc, does: [build], alone: false }
  - { run: c++, does: [build], alone: false }
  - { run: gcc, does: [build], alone: false }
  - { run: g++, does: [build], alone: false }
  - { run: clang, does: [build], alone: false }
  - { run: clang++, does: [build], alone: false }
  - { run: cmake --build, does: [build], needsSetup: true }
  - { run: meson compile, does: [build], needsSetup: true }
  - { run: ninja, does: [build], needsSetup: true }
  - { run: ninja test, does: [test], needsSetup: true }
  - { run: ctest, does: [test], needsSetup: true }
  - { run: meson test, does: [test], needsSetup: true }
  - { run: clang-tidy, does: [lint], fixes: [-fix], needsSetup: true }
  - { run: cppcheck, does: [lint] }
  - { run: cpplint, does: [lint] }
  - { run: clang-format, does: [format], checks: [--dry-run, -n], fixes: [-i], alone: false }

dotnet:
  - { run: dotnet test, does: [test], plain: ["*.sln", "*.slnx"], reports: [--logger=, --results-directory=] }
  - { run: dotnet build, does: [build], plain: ["*.sln", "*.slnx"] }
  - { run: dotnet format, does: [format], checks: [--verify-no-changes],
      plain: [--verify-no-changes, "*.sln", "*.slnx"] }
  - { run: dotnet csharpier, does: [format], checks: [--check, check], alone: false }
  - { run: dotnet watch, never: ends }
  - { run: dotnet nuget push, never: staysLocal }

elixir:
  - { run: mix test, does: [test] }
  - { run: mix coveralls*, does: [test], minor: true }
  - { run: mix compile, does: [build], plain: [--warnings-as-errors] }
  - { run: mix credo, does: [lint], plain: [--strict] }
  - { run: mix dialyzer, does: [typecheck], plain: [] }
  - { run: mix format, does: [format], checks: [--check-formatted], plain: [--check-formatted] }
  - { run: mix test.watch, never: ends }
  - { run: mix hex.publish, never: staysLocal }

swift:
  - { run: swift test, does: [test] }
  - { run: swift build, does: [build] }
  - { run: swiftlint, does: [lint], reports: [--reporter=, --output=] }
  - { run: swiftformat, does: [format], checks: [--lint] }

dart:
  - { run: dart test, does: [test] }
  - { run: flutter test, does: [test] }
  - { run: dart analyze, does: [lint] }
  - { run: flutter analyze, does: [lint] }
  - { run: dart format, does: [format], checks: [--output=none, -o], alone: false }

zig:
  - { run: zig build test, does: [test] }
  - { run: zig build, does: [build] }
  - { run: zig fmt, does: [format], checks: [--check] }

any:
  - { run: bats, does: [test] }
  - { run: bazel test, does: [test], plain: [//..., ...] }
  - { run: bazel build, does: [build], plain: [//..., ...] }
  - { run: cabal test, does: [test], plain: [all] }
  - { run: cabal build, does: [build], plain: [all] }
  - { run: stack test, does: [test] }
  - { run: stack build, does: [build] }
  - { run: dune runtest, does: [test] }
  - { run: dune build, does: [build] }
  - { run: busted, does: [test] }
  - { run: luacheck, does: [lint] }
  - { run: stylua, does: [format], checks: [--check, -c] }
  - { run: dprint check, does: [format] }
  - { run: actionlint, does: [lint], minor: true }
  - { run: codespell, does: [lint], minor: true, fixes: [-w, --write-changes] }
  - { run: hadolint, does: [lint], minor: true }
  - { run: markdownlint, does: [lint], minor: true }
  - { run: markdownlint-cli2, does: [lint], minor: true }
  - { run: shellcheck, does: [lint], minor: true }
  - { run: typos, does: [lint], minor: true, fixes: [-w, --write-changes] }
  - { run: yamllint, does: [lint], minor: true }
  - { run: shfmt, does: [format], minor: true, checks: [-d, --diff, -l], fixes: [-w, --write] }
  - { run: taplo fmt, does: [format], minor: true, checks: [--check] }
  - { run: terraform fmt, does: [format], minor: true, checks: [-check] }
  - { run: dprint fmt, never: checks }
  - { run: git commit, never: checks }
  - { run: entr, never: ends }
  - { run: watchexec, never: ends }
  - { run: codecov, never: staysLocal }
  - { run: coveralls, never: staysLocal }
  - { run: goveralls, never: staysLocal }
  - { run: docker push, never: staysLocal }
  - { run: gh release create, never: staysLocal }
  - { run: gh release upload, never: staysLocal }
  - { run: git push, never: staysLocal }
  - { run: kubectl apply, never: staysLocal }
