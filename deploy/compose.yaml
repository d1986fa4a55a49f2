# Two replicas behind the gateway. docs/deployment.md says how to make nginx/api-keys.conf first.
name: rocserve

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 75s

x-replica: &replica
  <<: *confined
  build: ..
  mem_limit: 2g
  environment:
    ROCSERVE_ROOT_PATH: /rocserve
    ROCSERVE_TRUSTED_PROXIES: 172.30.57.2

services:
  gateway:
    <<: *confined
    image: nginx:stable-alpine
    user: "101:101"
    entrypoint: [nginx, -p, /tmp, -e, stderr, -c, /etc/gateway/nginx.conf]
    stop_signal: SIGQUIT
    mem_limit: 1536m
    tmpfs: [/tmp]
    volumes: ["./nginx:/etc/gateway:ro"]
    # Keep this on loopback until TLS is set up: over plain HTTP, a key can be intercepted.
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/health"]
    depends_on:
      replica-1: {condition: service_healthy}
      replica-2: {condition: service_healthy}
    networks: {default: {ipv4_address: 172.30.57.2}}

  replica-1:
    <<: *replica
    networks: {default: {ipv4_address: 172.30.57.11}}

  replica-2:
    <<: *replica
    networks: {default: {ipv4_address: 172.30.57.12}}

# The addresses are fixed, because nginx resolves the replicas only at startup, and they trust it by its address.
networks:
  default:
    ipam:
      config: [{subnet: 172.30.57.0/24}]
