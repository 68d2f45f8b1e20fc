# One image for the API, the workers and Prefect's server. compose.yaml gives each its command.
FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY slowwave slowwave
COPY deployments deployments
COPY flows flows
COPY tasks tasks
RUN python -m venv /opt/slowwave \
    && /opt/slowwave/bin/pip install --no-cache-dir --constraint constraints.txt ".[editor]"

FROM python:3.11-slim-bookworm
# A new volume takes its owner from the folder that it is mounted on, so these folders must exist.
RUN useradd --uid 10001 --create-home slowwave \
    && install -d -m 700 -o slowwave -g slowwave /var/lib/slowwave /var/lib/slowwave/models /var/lib/slowwave/cache
COPY --from=build /opt/slowwave /opt/slowwave
ENV PATH=/opt/slowwave/bin:$PATH SLOWWAVE_HOME=/var/lib/slowwave DO_NOT_TRACK=1 PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/slowwave
EXPOSE 4218
CMD ["slowwave", "serve", "--host", "0.0.0.0"]
