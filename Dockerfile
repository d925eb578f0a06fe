FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make package

# The package's own dependencies decide what else the image holds.
FROM debian:12-slim
COPY --from=build /src/build/dist/*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/gpuplan_*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 65532:65532
EXPOSE 8477
ENTRYPOINT ["gpuplan"]
CMD ["--help"]
