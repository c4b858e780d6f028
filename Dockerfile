ARG GO_IMAGE=docker.io/library/golang:1.26

# Go compiles for the target on the builder's own architecture, so nothing is emulated.
FROM --platform=${BUILDPLATFORM} ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
ARG COMMIT
RUN stamp=ingress-usher.io/usher/internal/version && \
    CGO_ENABLED=0 GOOS=linux GOARCH=${TARGETARCH} go build -o /out/ \
    -ldflags "-s -w -X ${stamp}.version=${VERSION} -X ${stamp}.commit=${COMMIT}" ./cmd/webhook ./cmd/usher

FROM scratch
ARG VERSION
ARG COMMIT
LABEL org.opencontainers.image.title="Ingress Usher" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${COMMIT}"

COPY LICENSE /LICENSE
COPY --from=build /out/webhook /out/usher /

USER 65532:65532
EXPOSE 9443 8080 8081
ENTRYPOINT ["/webhook"]
