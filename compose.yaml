# One node:   docker compose up
# A cluster:  docker compose --profile cluster up node
# Keys and PORTHOLE_ variables go in .env, beside this file. See docs/deployment.md.
name: porthole

x-porthole: &porthole
  build: .
  env_file:
    - path: .env
      required: false
  security_opt:
    - seccomp=deploy/seccomp.json # Docker's own profile keeps Chromium's sandbox from starting
    - no-new-privileges:true
  cap_drop: [ALL]
  read_only: true
  tmpfs: [/tmp]
  stop_grace_period: 30s # runs get 20 seconds to end
  restart: unless-stopped

x-nats: &nats
  profiles: [cluster]
  image: nats:2.15-alpine
  command: [nats-server, --config, /etc/porthole-nats.conf]
  configs:
    - source: nats
      target: /etc/porthole-nats.conf
  networks: [store]
  healthcheck:
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 30s
  restart: unless-stopped

services:
  porthole:
    <<: *porthole
    ports: ["127.0.0.1:7380:7380"]
    volumes: ["data:/var/lib/porthole"]

  node:
    <<: *porthole
    profiles: [cluster]
    scale: 2
    ports: ["127.0.0.1:7381-7382:7380"]
    networks: [default, store]
    environment:
      PORTHOLE_NATS_URL: nats://n1:4222,nats://n2:4222,nats://n3:4222
      PORTHOLE_REPLICAS: "3"
    depends_on:
      n1: { condition: service_healthy }
      n2: { condition: service_healthy }
      n3: { condition: service_healthy }

  n1: { <<: *nats, environment: { NAME: n1 }, volumes: ["n1:/data"] }
  n2: { <<: *nats, environment: { NAME: n2 }, volumes: ["n2:/data"] }
  n3: { <<: *nats, environment: { NAME: n3 }, volumes: ["n3:/data"] }

configs:
  nats:
    file: deploy/nats.conf

networks:
  store:
    internal: true

volumes: { data: {}, n1: {}, n2: {}, n3: {} }
