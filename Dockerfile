FROM node:22-bookworm-slim AS node

# Building the wheel builds the console, which needs Node. The final image has none.
FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local /opt/node
ENV PATH=$PATH:/opt/node/bin CASEWORK_BUILD_CONSOLE=require
WORKDIR /source
COPY . .
RUN python -m venv /opt/casework \
    && /opt/casework/bin/pip install --no-cache-dir --constraint constraints.txt ".[otel]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home casework && install -d -o casework -m 700 /data
COPY --from=build /opt/casework /opt/casework
ENV PATH=/opt/casework/bin:$PATH CASEWORK_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
# Or the embedded database would be lost with its container.
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["casework"]
CMD ["serve", "--host", "0.0.0.0"]
