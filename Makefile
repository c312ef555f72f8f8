DEBUG := $(or $(CARGO_TARGET_DIR),target)/debug

MODULES := headlamp/node_modules/.package-lock.json
# The page that stands in for Headlamp in the plugin's tests.
HOST := headlamp/node_modules/.cache/host/index.html

# Tests spend about half of their time waiting for servers.
THREADS ?= $(shell echo $$((2 * $$(nproc))))

.PHONY: demo test test-install bench model soak fuzz conformance generate plugin check-plugin test-plugin tools

# Refuses a bad manifest and serves a good one, with real servers on loopback.
demo: tools
	cargo build --locked --workspace --bin zonewarden --example demo
	@$(DEBUG)/examples/demo $(DEBUG)/zonewarden

test: tools check-plugin plugin $(HOST)
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo test --locked --workspace -- --test-threads=$(THREADS)

# Installs the last commit from its git URL, away from the checkout, and gives that binary the main job.
# It builds from nothing: in a used target directory, cargo would reuse an earlier revision.
test-install: tools
	root=$$(mktemp -d) && trap 'rm -rf "$$root"' EXIT && \
	(cd "$$root" && CARGO_TARGET_DIR="$$root/target" \
		cargo install --locked --root "$$root" --git "file://$(CURDIR)" \
		--rev "$$(git -C "$(CURDIR)" rev-parse HEAD)" zonewarden) && \
	ZONEWARDEN_BINARY="$$root/bin/zonewarden" cargo test --locked --workspace --test e2e chart::main_job

# Runs every scenario, or only some: make bench ARGS="admission records=1000"
bench: tools plugin $(HOST)
	cargo bench --locked --workspace --bench bench -- $(ARGS)

# More stories than `make test` tells: make model SEEDS=0..10000
model:
	MODEL_SEEDS=$(or $(SEEDS),0..10000) cargo test --locked --workspace --release --test model -- --nocapture

# Churn and faults on real servers: make soak ARGS="seed=7 minutes=10 records=5000"
soak: tools
	cargo bench --locked --workspace --bench soak -- $(ARGS)

# Runs each parser under libFuzzer: make fuzz SECONDS=600 TARGETS="names transfer"
fuzz:
	scripts/fuzz $(or $(SECONDS),180) $(TARGETS)

# Checks the provider behind a ZoneClass in your own cluster: see docs/manual/conformance.md.
conformance:
	cargo build --locked --workspace --example conformance
	@$(DEBUG)/examples/conformance $(ARGS)

# Rewrites the files that are made from the code.
generate:
	cargo build --locked --workspace --bin zonewarden --example demo
	$(DEBUG)/zonewarden crds > crds/crds.yaml
	$(DEBUG)/zonewarden crds --api-group dns.appthrust.io > deploy/chart/files/crds.yaml
	$(DEBUG)/zonewarden crds --api-group externaldns.k8s.io > deploy/chart/crds/externaldns.yaml
	ZONEWARDEN_GENERATE=1 cargo test --locked --workspace --test docs generated

# Builds headlamp/dist/headlamp-plugin-dns-api.tar.gz.
plugin: $(MODULES)
	npm --prefix headlamp run build
	scripts/package-plugin

check-plugin: $(MODULES)
	npm --prefix headlamp run check
	npm --prefix headlamp test

test-plugin: tools check-plugin plugin $(HOST)
	cargo test --locked --workspace --test headlamp -- --nocapture

$(MODULES): headlamp/package-lock.json
	npm --prefix headlamp ci --ignore-scripts --no-audit --no-fund

$(HOST): $(MODULES) $(wildcard headlamp/tests/host/*)
	cd headlamp && npx --no -- vite build --config tests/host/vite.config.ts

tools:
	@scripts/install-tools
