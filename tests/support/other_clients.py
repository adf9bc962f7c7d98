"""Codex, Gemini CLI, Copilot CLI and OpenCode, run headless in a scratch home against a script."""

import ctypes
import fcntl
import json
import shutil
import socket
import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ledger_gate.clients import jsonc
from tests.support import tools
from tests.support.dialects import ChatCompletions, GenerateContent, Responses
from tests.support.model import Conversation, use

_KEY = "not-a-key"
_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1


@dataclass
class Run:
    main: Conversation
    subagents: dict[str, Conversation]
    output: str


class Rig:
    """How to start one client, and what its model calls the shell and the ledger's tool."""

    package = version = program = query_tool = ""
    dialect = ChatCompletions

    def shell(self, command):
        return use("bash", command=command, description="Run it")

    def consult(self, query):
        return use(self.query_tool, query=query)

    def launch(self, home, url, prompt):
        """The arguments and the variables of a session whose model is at `url`."""
        raise NotImplementedError

    def binary(self):
        assert tools.client_is_allowed, "mark the test `client`"
        platform = f"{sys.platform}-{tools.PROCESSOR}"
        return tools.npm_tool(self.package, self.version) / self.program.format(platform=platform)

    def put_on_path(self, home):
        """Let the installer and `doctor` find it, as they would on a user's machine."""
        home.tools.mkdir(exist_ok=True)
        for program in (self.binary(), Path(shutil.which("node"))):
            (home.tools / program.name).unlink(missing_ok=True)
            (home.tools / program.name).symlink_to(program)

    def run(self, home, project, script, subagents=None, *, prompt="Do it.", more=(), env=None):
        """One session. It ends with the install's daemon stopped. `more` are further arguments."""

        def session():
            _leave_only_loopback()
            with self.dialect(script, subagents) as model, tempfile.TemporaryDirectory() as scratch:
                arguments, variables = self.launch(home, model.url, prompt)
                variables |= {"SHELL": "/bin/bash", "TMPDIR": scratch, "PWD": str(project)}
                variables |= {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"} | (env or {})
                command = self.binary(), *arguments, *more
                ended = home.run(*command, cwd=project, env=variables, timeout=200)
            return Run(model.main, model.subagents, ended.stdout + ended.stderr)

        self.put_on_path(home)
        home.stop_processes()  # the session could not reach a daemon in another network
        try:
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(session).result()
        finally:
            home.stop_processes()


class Codex(Rig):
    package, version, program = "@openai/codex", "0.177.4", ".bin/codex"
    dialect = Responses

    def shell(self, command):
        return use("exec_command", cmd=command)

    def consult(self, query):
        return use("query_ledger", query=query) | {"namespace": "mcp__mot_ledger"}

    def launch(self, home, url, prompt):
        provider = f'{{name="scripted",base_url="{url}",env_key="MODEL_KEY",stream_max_retries=0}}'
        settings = ["model_provider=scripted", f"model_providers.scripted={provider}"]
        settings += ["analytics.enabled=false", "features.plugins=false"]
        arguments = ["exec", "--json", "--model", "gpt-5.5", "--sandbox", "workspace-write"]
        return [*arguments, *(f"--config={each}" for each in settings), prompt], {"MODEL_KEY": _KEY}


class Copilot(Rig):
    package, version, program = "@github/copilot", "1.0.102", "@github/copilot-{platform}/copilot"
    query_tool = "mot-ledger-query_ledger"

    def launch(self, home, url, prompt):
        variables = {"PROVIDER_BASE_URL": url, "PROVIDER_API_KEY": _KEY, "MODEL": "scripted"}
        variables |= {"OFFLINE": "true", "AUTO_UPDATE": "false"}
        arguments = ["--output-format", "json", "--allow-all-tools", "--prompt", prompt]
        return arguments, {f"COPILOT_{name}": value for name, value in variables.items()}


class Gemini(Rig):
    package, version, program = "@google/gemini-cli", "0.72.0", ".bin/gemini"
    query_tool = "mcp_mot-ledger_query_ledger"
    dialect = GenerateContent

    def shell(self, command):
        return use("run_shell_command", command=command)

    def launch(self, home, url, prompt):
        # In the user's settings: Gemini ignores system defaults that lie under /tmp.
        signed_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        signed_in["privacy"] = {"usageStatisticsEnabled": False}
        file = home.path / ".gemini/settings.json"
        file.write_bytes(jsonc.change(file, lambda settings: settings | signed_in).after)
        arguments = ["--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--prompt", prompt]
        return arguments, {
            "GEMINI_API_KEY": _KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # or it starts twice, to get a larger heap
        }


class OpenCode(Rig):
    package, version, program = "opencode-ai", "1.19.5", "opencode-{platform}/bin/opencode"
    query_tool = "mot-ledger_query_ledger"

    def launch(self, home, url, prompt):
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"any": {}}}
        provider["options"] = {"baseURL": url, "apiKey": _KEY}
        config = {"provider": {"scripted": provider}, "model": "scripted/any"}
        offline = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")
        return ["run", "--format", "json", "--title", "Test", prompt], {
            **{f"OPENCODE_DISABLE_{name}": "1" for name in offline},
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "npm_config_offline": "true",  # with any plugin, it tries to install a package
        }


RIGS = {"codex": Codex(), "copilot": Copilot(), "gemini": Gemini(), "opencode": OpenCode()}


def _leave_only_loopback():
    """For this thread and all it starts. Without the right to, the refusing proxy has to do."""
    if sys.platform == "linux" and ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0:
        with socket.socket() as any_socket:
            fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
