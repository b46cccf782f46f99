import { useState } from "preact/hooks";
import type { Trial } from "../../src/console/api/shapes.js";
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from "../../src/core/json.js";
import { post } from "../api.js";
import { useAct } from "../live.js";
import { linkTo } from "../place.js";
import { spaced } from "../wording.js";
import { Select } from "./controls.js";
import { Panel, Problem } from "./layout.js";
import { Arguments, Badge, Code, Reasons, Text } from "./text.js";

/** A field for each parameter that the model is shown, or the whole object as JSON. */
export function TryForm({
  listed,
  user,
  mayRun,
}: {
  readonly listed: JsonObject;
  readonly user: string;
  readonly mayRun: boolean;
}) {
  const schema = objectOr(listed.inputSchema);
  const parameters = Object.entries(objectOr(schema.properties)).map(([name, each]) => [name, objectOr(each)] as const);
  const [typed, setTyped] = useState(new Map<string, string>());
  const [json, setJson] = useState(parameters.length === 0 ? "{}" : undefined);
  const [trial, setTrial] = useState<Trial>();
  const act = useAct();

  const fromFields = (): JsonObject =>
    Object.fromEntries(
      parameters.flatMap(([name, each]) => (typed.get(name) ? [[name, valueFrom(typed.get(name) ?? "", each)]] : [])),
    );
  const submit = (dryRun: boolean) => (event: Event) => {
    event.preventDefault();
    setTrial(undefined);
    void act.run(async () => {
      const args = json === undefined ? fromFields() : parseJson(json);
      setTrial(await post<Trial>("try", { name: listed.name, arguments: args, user, dryRun }));
    });
  };
  const toggle = parameters.length > 0 && (
    <button
      type="button"
      class="bare"
      onClick={() => setJson(json === undefined ? stringifyJson(fromFields(), 2) : undefined)}
    >
      {json === undefined ? "Edit as JSON" : "Use the fields"}
    </button>
  );
  return (
    <Panel
      title="Try it"
      about="A dry run decides the call and stops there. A run is real, with every guard."
      actions={toggle}
    >
      <form class="stack" onSubmit={submit(true)}>
        {json === undefined ? (
          parameters.map(([name, each]) => (
            <Field
              key={name}
              name={name}
              schema={each}
              value={typed.get(name) ?? ""}
              required={Array.isArray(schema.required) && schema.required.includes(name)}
              onChange={(value) => setTyped((last) => new Map(last).set(name, value))}
            />
          ))
        ) : (
          <textarea
            aria-label="Arguments as JSON"
            rows={6}
            spellcheck={false}
            value={json}
            onInput={(event) => setJson(event.currentTarget.value)}
          />
        )}
        <div class="row">
          <button type="submit" class="primary" disabled={act.busy}>
            Dry run
          </button>
          {mayRun ? (
            <button type="button" disabled={act.busy} onClick={submit(false)}>
              Run
            </button>
          ) : (
            <small class="muted">You can run a tool only as yourself.</small>
          )}
        </div>
      </form>
      <Problem text={act.error} />
      {trial && (
        <div class="stack" role="status">
          <Decision {...trial} />
          <Outcome {...trial} />
        </div>
      )}
    </Panel>
  );
}

const objectOr = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

function choicesOf({ enum: listed, type }: JsonObject): readonly Json[] | undefined {
  return Array.isArray(listed) ? listed : type === "boolean" ? [true, false] : undefined;
}

/** What is not JSON goes as text, and the gateway says what is wrong with it, as it would to a model. */
function valueFrom(text: string, schema: JsonObject): Json {
  if (!choicesOf(schema) && [schema.type].flat().includes("string")) return text;
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

function Field({
  name,
  schema,
  required,
  value,
  onChange,
}: {
  name: string;
  schema: JsonObject;
  required: boolean;
  value: string;
  onChange(value: string): void;
}) {
  const choices = choicesOf(schema)?.map(
    (choice) => [stringifyJson(choice), typeof choice === "string" ? choice : stringifyJson(choice)] as const,
  );
  const kind = [schema.type, !required && "optional"]
    .flat()
    .filter((word) => typeof word === "string")
    .join(", ");
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch below is a control
    <label class="field">
      <span>
        <code>
          <Text>{name}</Text>
        </code>{" "}
        <small class="muted">
          <Text>{kind}</Text>
        </small>
      </span>
      {choices ? (
        <Select label={name} value={value} options={[["", "–"], ...choices]} onChange={onChange} />
      ) : (
        <input value={value} onInput={(event) => onChange(event.currentTarget.value)} />
      )}
      {typeof schema.description === "string" && (
        <small class="muted">
          <Text lines>{schema.description}</Text>
        </small>
      )}
    </label>
  );
}

function Decision({ decision }: Trial) {
  if (!decision) return null;
  const { verdict, code, message, reasons, observed, args, lookup } = decision;
  return (
    <>
      <p>
        <strong>Decision</strong> <Badge>{verdict}</Badge> <span class="muted">{code && spaced(code)}</span>
      </p>
      {reasons.length > 0 ? (
        <Reasons reasons={reasons} />
      ) : (
        message && (
          <p>
            <Text lines>{message}</Text>
          </p>
        )
      )}
      {observed.length > 0 && (
        <>
          <strong>Only observed</strong>
          <Reasons reasons={observed} />
        </>
      )}
      {args && <Arguments args={args} />}
      {lookup && Object.keys(lookup).length > 0 && <Code value={{ lookup }} />}
    </>
  );
}

function Outcome({ outcome }: Trial) {
  if (!outcome) return null;
  const { status, code, call, approval, result, error } = outcome;
  return (
    <>
      <p class="row">
        <strong>Outcome</strong> <Badge>{status}</Badge> <span class="muted">{code && spaced(code)}</span>
        <a class="push" href={linkTo("activity", call)}>
          Its story
        </a>
        {approval && <a href={linkTo("approvals", approval)}>Its approval</a>}
      </p>
      <Code value={result ?? error} />
    </>
  );
}
