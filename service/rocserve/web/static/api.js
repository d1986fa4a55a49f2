// Calls to the service. A call is { file, path, options }, where an option's value may be a list.

// By the ending of a file's name. Any other file is sent as CSV.
const MEDIA_TYPES = new Map([
  ["parquet", "application/vnd.apache.parquet"],
  ["pq", "application/vnd.apache.parquet"],
  ["tsv", "text/tab-separated-values"],
  ["jsonl", "application/x-ndjson"],
  ["ndjson", "application/x-ndjson"],
  ["arrow", "application/vnd.apache.arrow.file"],
  ["feather", "application/vnd.apache.arrow.file"],
  ["arrows", "application/vnd.apache.arrow.stream"],
]);
const ENCODINGS = new Map([
  ["gz", "gzip"],
  ["zst", "zstd"],
]);

/** A refusal by the service or its gateway, or a failure to reach them. */
export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    this.document = document;
    this.errors = document.errors?.length ? document.errors : [{ pointer: "", message: document.detail }];
  }
}

/** The headers that describe `file`, as pairs. */
function headers(file) {
  const endings = file.name.toLowerCase().split(".");
  const encoding = ENCODINGS.get(endings.at(-1));
  const type = ["Content-Type", MEDIA_TYPES.get(endings.at(encoding ? -2 : -1)) ?? "text/csv"];
  return encoding ? [type, ["Content-Encoding", encoding]] : [type];
}

function address({ path, options }) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(options)) {
    for (const item of [value ?? []].flat()) url.searchParams.append(name, item);
  }
  return url.href;
}

export function withOptions(call, options) {
  return { ...call, options: { ...call.options, ...options } };
}

/** The same call for a POSIX shell, in the folder that holds the file. */
export function curlCommand(call) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(address(call))}`,
    ...headers(call.file).map((header) => `-H ${quoted(header.join(": "))}`),
    // Without "./", a file named "-" would mean standard input.
    `--data-binary ${quoted(`@./${call.file.name}`)}`,
  ].join(" \\\n  ");
}

/** Sends calls until `signal` aborts them, telling `onProgress` the share of the file that has gone. */
export function client(signal, onProgress) {
  // fetch() cannot report the progress of an upload.
  const send = (call, accept) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open("POST", address(call));
      for (const header of [...headers(call.file), ["Accept", accept]]) request.setRequestHeader(...header);
      request.responseType = "blob";
      request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onload = () => resolve(request);
      request.onabort = () => reject(signal.reason);
      request.onerror = () => {
        const detail = "The upload failed. The service may be down, or the file too large or changed since you chose it.";
        reject(new Problem({ detail }));
      };
      signal.addEventListener("abort", () => request.abort());
      onProgress(0);
      request.send(call.file);
    });

  async function answer(call, accept) {
    const { status, response } = await send(call, accept);
    const isJson = /^application\/(problem\+)?json/.test(response.type);
    const body = isJson ? JSON.parse(await response.text()) : response;
    signal.throwIfAborted();
    if (status === 200) return body;
    throw new Problem(body.detail ? body : { detail: `The server answered with status ${status}.` });
  }

  return {
    json: (call) => answer(call, "application/json"),
    picture: (call) => answer(call, "image/svg+xml"),

    /** The answer to `call`, or else its refusal, if that lists the file's `columns` or `labels`. */
    listing: (member, call) =>
      answer(call, "application/json").catch((error) => (error.document?.[member] ? error.document : Promise.reject(error))),
  };
}
