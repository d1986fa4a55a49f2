// Calls to the service. A call is { file, path, options }, where an option's value may be a list.

/** An error response. Its status is 0 if the service was not reached. */
export class ServiceError extends Error {
  constructor(status, errors = []) {
    super(`Status ${status}`);
    Object.assign(this, { status, errors });
  }
}

export function address({ path, options = {} }) {
  const url = new URL(path, location.href);
  for (const [name, value] of Object.entries(options)) {
    for (const item of [value ?? []].flat()) url.searchParams.append(name, item);
  }
  return url.href;
}

/** A command that makes the call from a POSIX shell, in the folder that holds the file. */
export function curlCommand(call) {
  const word = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  // Within its own quotes, curl takes a comma or a semicolon as part of the name.
  const part = `rows=@"./${call.file.name.replace(/["\\]/g, "\\$&")}"`;
  return `curl ${word(address(call))} \\\n  -F ${word(part)} -H 'Accept: text/html' -o report.html`;
}

/** The response's text. The file is sent as a form, so that the service can tell its format from its name. */
export function post(call, accept, signal, onProgress) {
  // fetch() cannot report the progress of an upload.
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const [request, form] = [new XMLHttpRequest(), new FormData()];
    form.append("rows", call.file);
    request.open("POST", address(call));
    request.setRequestHeader("Accept", accept);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => (request.status === 200 ? resolve(request.responseText) : reject(errorOf(request)));
    request.onerror = () => reject(new ServiceError(0));
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    onProgress(0);
    request.send(form);
  });
}

function errorOf(request) {
  const isProblem = request.getResponseHeader("Content-Type")?.startsWith("application/problem+json");
  return new ServiceError(request.status, isProblem ? JSON.parse(request.responseText).errors : []);
}
