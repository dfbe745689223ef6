import { useEffect, useId, useRef, useState } from "preact/hooks";
import { uploadArchive } from "../api/client";
import { asApiError } from "../api/http";
import { archiveOf, describeChoice } from "../logic/archive";
import { formatBytes } from "../logic/format";
import type { Form } from "../state/use-form";
import { useBox } from "./Field";
import { Notice } from "./Notice";

const MOST_BYTES = 16 * 1024 ** 3;
const HASH_SHOWN = "sha256:".length + 12;
const NOTHING = { files: "", ship: "" };
const AS_FOLDER = { webkitdirectory: true };

/** Uploads what is chosen at once. The form holds its name as `files`, and then its hash as `ship`. */
export function FilesField({ form, label, hint }: { form: Form; label: string; hint: string }) {
  const id = useId();
  const { isFaulty } = useBox(form, "ship", label);
  const [upload, setUpload] = useState<{ bytes?: number; problem?: string }>({});
  const underWay = useRef<AbortController>();
  useEffect(() => () => underWay.current?.abort(), []);

  function forget() {
    underWay.current?.abort();
    setUpload({});
    form.set(NOTHING);
  }

  async function send(input: HTMLInputElement) {
    const chosen = Array.from(input.files ?? [], (file) => ({
      path: file.webkitRelativePath || file.name,
      content: file,
      modifiedMs: file.lastModified,
    }));
    // Otherwise, choosing the same file after it was rebuilt would be no change.
    input.value = "";
    if (chosen.length === 0) return;
    forget();
    form.set({ files: describeChoice(chosen) });
    const archive = archiveOf(chosen);
    if (archive.size > MOST_BYTES) {
      setUpload({ problem: `The limit is ${formatBytes(MOST_BYTES)}.` });
      return;
    }
    const { signal } = (underWay.current = new AbortController());
    setUpload({ bytes: archive.size });
    try {
      form.set({ ship: await uploadArchive(archive, signal) });
      setUpload({});
    } catch (error) {
      if (!signal.aborted) setUpload({ problem: asApiError(error).message });
    }
  }

  const { files, ship } = form.values;
  const picker = {
    type: "file",
    "aria-invalid": isFaulty,
    onChange: (event: { currentTarget: HTMLInputElement }) => void send(event.currentTarget),
  };
  const sending = upload.bytes === undefined ? "Not uploaded" : `Uploading ${formatBytes(upload.bytes)}…`;
  return (
    <div class="field whole-row" role="group" aria-labelledby={id}>
      <span id={id} class="label">
        {label}
      </span>
      <div class="actions">
        <label class="button picker">
          Choose files… <input {...picker} multiple />
        </label>
        <label class="button picker">
          Choose a folder… <input {...picker} {...AS_FOLDER} />
        </label>
        {(files || ship) && (
          <button type="button" class="quiet" onClick={forget}>
            Remove the files
          </button>
        )}
      </div>
      <p role="status">
        {files && <b>{files} </b>}
        {ship ? `Uploaded as ${ship.slice(0, HASH_SHOWN)}` : files && sending}
      </p>
      {upload.problem && <Notice kind="error">Not uploaded. {upload.problem}</Notice>}
      <small class="muted">{hint} An archive chosen by itself is unpacked.</small>
    </div>
  );
}
