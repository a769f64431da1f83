# From the repository's root: docker build -f deploy/Dockerfile -t krawl .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --locked --release && cp target/release/krawl /krawl

# Not Alpine: the programs that Krawl installs into its cache need glibc.
FROM debian:trixie-slim
# Debian drops old versions, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 krawl \
    && useradd --uid 10001 --gid krawl --no-log-init --home-dir /var/lib/krawl --shell /usr/sbin/nologin krawl \
    && install -d -o krawl -g krawl -m 700 /var/lib/krawl /var/cache/krawl
COPY LICENSE-APACHE LICENSE-MIT /usr/local/share/doc/krawl/
COPY --from=build /krawl /usr/local/bin/krawl

ENV KRAWL_DATA_DIR=/var/lib/krawl \
    KRAWL_CACHE_DIR=/var/cache/krawl \
    KRAWL_LISTEN=0.0.0.0:8484
# A number, so that an orchestrator can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/krawl
VOLUME ["/var/lib/krawl", "/var/cache/krawl"]
EXPOSE 8484

# A first start may download servers before it answers.
HEALTHCHECK --interval=30s --timeout=5s --start-period=10m \
    CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:8484/health"]
# tini reaps what killed scripts leave behind, and signals only Krawl, which stops the rest in order.
ENTRYPOINT ["tini", "--", "krawl"]
CMD ["serve"]
