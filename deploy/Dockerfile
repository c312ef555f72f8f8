# Build from the repository's root: docker build -f deploy/Dockerfile -t zonewarden .
FROM rust:1.100-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin zonewarden && cp target/release/zonewarden /zonewarden

# glibc and CA certificates, with no shell and no package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
LABEL org.opencontainers.image.title=Zonewarden org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /zonewarden /usr/local/bin/zonewarden
COPY LICENSE /usr/share/doc/zonewarden/LICENSE
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/zonewarden"]
