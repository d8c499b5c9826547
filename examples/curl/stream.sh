#!/bin/sh
# Starts a run and prints its events as they happen. The last one has final_result.
#
#   examples/curl/stream.sh "What is the heading of https://example.com?"
curl --no-buffer --silent --show-error --fail-with-body \
	--header "Authorization: Bearer ${PORTHOLE_TOKEN:-}" \
	--data-urlencode "task=$1" \
	"${PORTHOLE_SERVER:-http://127.0.0.1:7380}/operator/stream"
