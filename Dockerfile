# The default command is the whole system. Every program of askq can also be run on its own.
FROM debian:13-slim AS build
WORKDIR /source
COPY deploy/install-deps deploy/install-duckdb deploy/packages.txt deploy/
RUN deploy/install-deps dpkg-dev file
COPY . .
RUN cmake -S . -B /build \
    && cmake --build /build --parallel "$(nproc)" \
    && cpack --config /build/CPackConfig.cmake -G DEB -B /package

FROM debian:13-slim
COPY --from=build /package/*.deb /tmp/
COPY --from=build /usr/local/lib/askq /usr/local/lib/askq
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/*.deb ca-certificates tini \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home askq \
    && install -d -o askq -g askq /data

# A Hugging Face Space expects this user id and port.
USER 1000
ENV ASKQ_HOME=/data/askq ASKQ_HTTP=0.0.0.0:7860
EXPOSE 7860
VOLUME /data
HEALTHCHECK --start-period=30s CMD ["askq", "status"]
ENTRYPOINT ["tini", "--"]
CMD ["askq", "up"]
