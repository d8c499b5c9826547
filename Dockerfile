# Porthole with Chromium's headless shell. docs/deployment.md says how to run it.

FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /porthole ./cmd/porthole

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        chromium-headless-shell fontconfig fonts-liberation fonts-noto-cjk fonts-noto-color-emoji \
        ca-certificates curl tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin porthole \
    && install -d -o porthole -g porthole -m 0700 /var/lib/porthole
COPY --from=build /porthole /usr/local/bin/porthole

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Only /var/lib/porthole and /tmp are written to. PORTHOLE_DATA_DIR would make demo and run ask for the service's folder.
ENV PORTHOLE_LISTEN=0.0.0.0:7380 XDG_DATA_HOME=/var/lib XDG_CACHE_HOME=/tmp/cache
VOLUME /var/lib/porthole
EXPOSE 7380
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD curl --silent --show-error --fail-with-body --noproxy '*' "http://127.0.0.1:${PORTHOLE_LISTEN##*:}/readyz"
ENTRYPOINT ["tini", "--", "porthole"]
CMD ["serve"]
