// The header and query values that a record keeps. Every other value is cut, whatever it looks like.
// Left out on purpose: whatever holds a digest of the body (etag, content-md5, content-digest, x-amz-checksum-*),
// since the body may have had a secret cut from it, and whatever names an account or a person.

const names = (list: string): Set<string> => new Set(list.trim().split(/\s+/));

const HEADERS = names(`
  :authority :method :path :protocol :scheme :status
  accept accept-charset accept-encoding accept-language accept-ranges age allow alt-svc cache-control connection
  content-encoding content-language content-length content-location content-range content-type date expect expires
  host keep-alive last-modified location pragma range retry-after retry-after-ms sec-fetch-mode server
  strict-transport-security te trailer transfer-encoding upgrade user-agent vary via x-content-type-options
  request-id x-request-id apim-request-id x-ms-request-id x-amz-request-id x-amzn-requestid cf-ray cf-cache-status
  traceparent x-should-retry x-envoy-upstream-service-time
  openai-beta openai-model openai-processing-ms openai-version anthropic-beta anthropic-version
  x-goog-api-client x-pinecone-api-version x-ms-region
  amz-sdk-invocation-id amz-sdk-request x-amz-date x-amz-user-agent x-amzn-errortype grpc-encoding grpc-status
`);
const HEADER_FAMILIES = /^(x-stainless-|(x-|anthropic-)?rate-?limit(-|$)|x-amzn-bedrock-.*(count|latency|type)$)/;
const QUERY = names("alt api-version api_version beta consistency format limit model offset order page stream wait");

/** What a run adds to the allow-lists, in lower case. */
export type Keep = { headers: ReadonlySet<string>; query: ReadonlySet<string> };

/** `name` in lower case. */
export function keepsHeader(name: string, keep: Keep): boolean {
  return HEADERS.has(name) || HEADER_FAMILIES.test(name) || keep.headers.has(name);
}

/** `name` in lower case. */
export function keepsQuery(name: string, keep: Keep): boolean {
  return QUERY.has(name) || keep.query.has(name);
}
