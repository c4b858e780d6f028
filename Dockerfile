# `make image` compiles the static program first, so building this needs no base
# image and no emulation for another architecture.
FROM scratch

ARG TARGETARCH
ARG VERSION
ARG COMMIT
LABEL org.opencontainers.image.title="Ingress Usher" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${COMMIT}"

COPY LICENSE /LICENSE
COPY --chmod=755 bin/linux-${TARGETARCH}/webhook bin/linux-${TARGETARCH}/usher /

USER 65532:65532
EXPOSE 9443 8080 8081
ENTRYPOINT ["/webhook"]
