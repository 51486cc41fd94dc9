"""The Flask app: its pages, the reader's language, and what a failure looks like."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, current_app, g, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from cleverdon.core.errors import Error, StorageError, with_excerpt
from cleverdon.core.locales import languages, matching_language
from cleverdon.core.messages import Message, reason
from cleverdon.core.page_messages import for_page
from cleverdon.core.streams import escape_controls
from cleverdon.output.blocks import Block, Text
from cleverdon.output.language import Translator, own_name, translator
from cleverdon.output.page import asset, fragment
from cleverdon.store.database import Store
from cleverdon.web import display, guards, judging, organiser

if TYPE_CHECKING:
    from cleverdon.web.project_pages import Workspace
    from cleverdon.web.server import Site

MAX_FORM_BYTES = 1_000_000
# Flask would ask the system, and some Windows registries say that .js is plain text, which a browser will not run.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css"}


class _App(Flask):
    def send_static_file(self, filename: str) -> Response:
        response = super().send_static_file(filename)
        if mimetype := _STATIC_TYPES.get(PurePath(filename).suffix):
            response.mimetype = mimetype
        return response

    def log_exception(self, exc_info: Any) -> None:
        """Flask would log the path, which holds the secret token."""
        self.logger.error("Failure in %s %s", request.method, request.url_rule, exc_info=exc_info)


def create_app(
    study: Store | None,
    site: Site,
    lang: str | None = None,
    workspace: Workspace | None = None,
    compute: Callable[[Callable[[], Any]], Any] = operator.call,
) -> Flask:
    """The pages of a study, or of a workspace.

    `lang` overrides the browser's language, but not the reader's. `compute` runs the organiser's analyses.
    """
    app = _App(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MAX_FORM_BYTES
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _translated}
    app.jinja_env.globals |= {"fragment": fragment, "in_language": _in_language, "display": display}
    app.jinja_env.filters |= {"worded": _worded, "worded_blocks": _worded_blocks}
    app.jinja_env.globals["languages"] = {lang: own_name(lang) for lang in languages()}
    # One report at a time: they need much memory and CPU, and matplotlib is not thread-safe.
    heavy_work = threading.Lock()

    @app.url_value_preprocessor
    def prepare(endpoint: str | None, values: dict[str, Any] | None) -> None:
        g.study = study
        g.site = site
        g.workspace = workspace
        g.compute = compute
        g.heavy_work = heavy_work
        g.tr = translator(_language(lang))
        g.token = (values or {}).pop("token", "")
        if workspace and request.blueprint == "judge":
            g.study = workspace.studies.for_assessor(workspace.home, g.token) or abort(404)
        elif workspace and request.blueprint == "organise":
            g.study = workspace.studies.for_organiser(workspace.home, g.token, site.app_token) or abort(404)

    @app.url_defaults
    def keep_token(endpoint: str, values: dict[str, Any]) -> None:
        if "." in endpoint:
            values.setdefault("token", g.token)

    @app.get("/")
    def front() -> str:
        return render_template("message.html", message=g.tr("Open the private link that you were given."))

    @app.get("/page.css")
    def page_style() -> Response:
        return Response(asset("page.css"), mimetype="text/css")

    app.context_processor(lambda: {"tr": g.tr, "plural": g.tr.plural})
    app.before_request(guards.check_host_and_origin)
    app.after_request(guards.add_security_headers)
    app.after_request(_remember_language)
    app.register_error_handler(Error, lambda error: _failure(_error_message(error), 400))
    app.register_error_handler(StorageError, _storage_failure)
    app.register_error_handler(HTTPException, lambda error: _failure(_status_message(error.code, g.tr), error.code))
    if workspace is not None:
        from cleverdon.web import project_pages

        app.register_blueprint(project_pages.pages)
    app.register_blueprint(judging.pages)
    app.register_blueprint(organiser.pages)
    return app


def _language(default: str | None) -> str | None:
    chosen = (request.args.get("lang"), request.cookies.get("cleverdon_lang"), default)
    accepted = (matching_language(name) for name, _ in request.accept_languages)
    return next((name for name in (*chosen, *accepted) if name in languages()), None)


def _remember_language(response: Response) -> Response:
    if request.args.get("lang") in languages():
        response.set_cookie("cleverdon_lang", g.tr.lang, max_age=365 * 86_400, httponly=True, samesite="Lax")
    return response


def _in_language(lang: str) -> str:
    return "?" + urlencode({**request.args, "lang": lang})


def _translated(value: object) -> object:
    """Any message that a template prints is in the page's language."""
    return g.tr.worded(value) if isinstance(value, Message) else value


def _error_message(error: Error) -> str:
    return with_excerpt(_worded(reason(error)), error.excerpt)


def _worded(message: str, is_advice: bool = False) -> str:
    """Without the folder that the study is kept in and, in the app, without advice that needs a terminal."""
    text = escape_controls(g.tr.worded(message))
    if g.study:
        text = text.replace(g.study.name, g.study.path.name)
    return for_page(text, {}, "", is_advice, quoted=g.tr("“{text}”")).text if g.workspace else text


def _worded_blocks(blocks: Iterable[Block]) -> list[Block]:
    worded = (Text(_worded(block.text, is_advice=True)) if type(block) is Text else block for block in blocks)
    return [block for block in worded if type(block) is not Text or block.text]


def _storage_failure(error: StorageError) -> Response:
    current_app.logger.error("%s", error)
    advice = g.tr("The server cannot write to the study; its disk may be full. Please tell the organiser.")
    return _failure(g.tr("{advice} ({cause})", advice=advice, cause=_error_message(error)), 503)


def _failure(message: str, status: int) -> Response:
    if request.accept_mimetypes.best == "application/json":
        return make_response(jsonify(error=message), status)
    return make_response(render_template("message.html", message=message, back=status in (400, 413, 503)), status)


def _status_message(status: int, tr: Translator) -> str:
    messages = {
        403: tr("This request came from another site, and was refused."),
        404: tr(
            "This link does not work. It may be incomplete, or have been revoked. Ask the organiser for a new one."
        ),
        410: tr("This has been removed, or its inputs have changed. Go back to your projects."),
        413: tr("That is more than this page accepts."),
        421: tr("This server does not answer to that name. Its organiser can allow the name with --url."),
        500: tr("The server failed. Its organiser can see why in the terminal."),
    }
    if g.get("workspace") and not (status == 404 and request.path.startswith("/judge/")):
        messages[404] = messages[421] = tr(
            "This link is from an earlier start. Start Cleverdon again; your work is kept."
        )
        messages[500] = tr("Something went wrong in Cleverdon. What was shown as saved is kept.")
    return messages.get(status, tr("The request was not understood."))
