// Written by the ledger-gate installer, which replaces any edit. It carries OpenCode's events to
// ledger-gate's hooks and their answers back, and holds no policy.
import { execFile } from "node:child_process";

const WIRED = {};
const REPORT = /^(<task [^>]*state="completed">.*?<task_result>\n)(.*)(\n<\/task_result>.*)$/s;

export const LedgerGate = async ({ client, directory }) => {
  const senders = new Map(); // by session: the ids and the settings of its latest prompt
  const running = new Set();
  const notices = new Map();
  let servers = [];

  const sender = async (id) => {
    if (senders.has(id)) return senders.get(id).ids;
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? { ...(await sender(parent)), agent_id: id } : { session_id: id };
  };

  const tell = (message) =>
    client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  async function send(hook_event_name, id, fields) {
    const payload = { hook_event_name, ...(await sender(id)), cwd: directory, servers, ...fields };
    const [program, ...words] = WIRED.hooks[hook_event_name];
    const [failure, out, err] = await new Promise((ended) => {
      const options = { cwd: directory, timeout: WIRED.timeouts[hook_event_name] };
      const { stdin } = execFile(program, words, options, (...ending) => ended(ending));
      stdin.on("error", () => {}).end(JSON.stringify(payload));
    });
    // Only a tool call is stopped by a fault.
    if (failure && hook_event_name === "PreToolUse")
      throw new Error(err || `ledger-gate: ${failure}`);
    const answer = JSON.parse((!failure && out) || "{}");
    // Any text is sent as a stop, so what a stop says waits until the turn is really over.
    if (answer.systemMessage && hook_event_name === "Stop") notices.set(id, answer.systemMessage);
    else if (answer.systemMessage) tell(answer.systemMessage);
    return { ...answer, ...answer.hookSpecificOutput };
  }

  const call = (tool_name, tool_use_id, tool_input) => ({ tool_name, tool_use_id, tool_input });

  // A subagent has no stop hook either. When its task is over, it is prompted again if need be.
  async function finish(id, callID, { prompt, subagent_type }, result) {
    const [, head, first, tail] = REPORT.exec(result.output) ?? [];
    if (!head) return;
    const stop = { agent_type: subagent_type, tool_use_id: callID, prompt };
    let report = first;
    for (;;) {
      const { reason } = await send("SubagentStop", id, { ...stop, last_assistant_message: report });
      if (!reason) break;
      const parts = [{ type: "text", text: reason, synthetic: true }];
      const body = { ...senders.get(id)?.settings, parts };
      const { data } = await client.session.prompt({ path: { id }, body });
      if (!data || data.info.error) break; // its parent then hears that it ended unchecked
      report = data.parts.findLast((part) => part.type === "text")?.text ?? "";
    }
    result.output = head + report + tail;
  }

  return {
    async config(config) {
      (config.mcp ??= {})[WIRED.server] ??= { type: "local", command: WIRED.command };
      servers = Object.keys(config.mcp);
    },

    async "shell.env"(_, { env }) {
      env.LEDGER_GATE_OPENCODE_FOLDER = directory;
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const [isFirst, ids] = [!senders.has(sessionID), await sender(sessionID)];
      const { agent, model, system, tools, format } = message;
      senders.set(sessionID, {
        ids,
        settings: { agent, model, system, tools, format, variant: model?.variant },
      });
      const prompt = parts
        .flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : []))
        .join("\n");
      const answers = [];
      if (isFirst)
        answers.push(
          await send(ids.agent_id ? "SubagentStart" : "SessionStart", sessionID, {
            source: "startup",
          }),
        );
      if (prompt && !ids.agent_id)
        answers.push(await send("UserPromptSubmit", sessionID, { prompt }));
      if (answers.at(-1)?.reason) throw new Error(answers.at(-1).reason);
      const text = answers.flatMap((answer) => answer.additionalContext ?? []).join("\n");
      const place = { id: `${parts.at(-1)?.id}g`, sessionID, messageID: message.id };
      if (text && parts.length) parts.push({ ...place, type: "text", text, synthetic: true });
    },

    async "chat.params"({ sessionID }) {
      await send("PostToolBatch", sessionID);
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { updatedInput } = await send("PreToolUse", sessionID, call(tool, callID, args));
      Object.assign(args, updatedInput);
      running.add(callID);
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      running.delete(callID);
      if (tool === "task" && result?.metadata?.sessionId)
        await finish(result.metadata.sessionId, callID, args, result);
      const ending = {
        tool_response: result?.content ?? result?.output,
        exit: result?.metadata?.exit,
      };
      const { additionalContext: text, updatedToolOutput } = await send("PostToolUse", sessionID, {
        ...call(tool, callID, args),
        ...ending,
      });
      if (updatedToolOutput) result.output = updatedToolOutput.content;
      if (text && result?.content) result.content.push({ type: "text", text });
      else if (text && result) result.output += `\n\n${text}`;
    },

    // There is no hook at the stop. A message that is added here keeps the turn going.
    async "experimental.text.complete"({ sessionID }, { text }) {
      const { ids, settings } = senders.get(sessionID) ?? {};
      if (!ids || ids.agent_id) return;
      const { reason } = await send("Stop", sessionID, { last_assistant_message: text });
      const parts = [{ type: "text", text: reason, synthetic: true }];
      if (reason)
        await client.session.prompt({
          path: { id: sessionID },
          body: { ...settings, noReply: true, parts },
        });
    },

    async event({ event: { type, properties } }) {
      const { tool, sessionID, callID, state } = properties?.part ?? {};
      if (state?.status === "error" && running.delete(callID))
        await send("PostToolUseFailure", sessionID, {
          ...call(tool, callID, state.input),
          error: state.error,
        });
      if (type === "session.idle" && notices.get(properties.sessionID)) {
        tell(notices.get(properties.sessionID));
        notices.delete(properties.sessionID);
      }
    },
  };
};
