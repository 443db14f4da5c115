import socket

from .case import Case

# The system, a change to its catalog, the start of the line that is then blamed, and words of the message.
MISTAKES = [
    ("tryton", 'conversion_probability = "{probability}", ', "", "input.probability", "never sent"),
    (
        "tryton",
        "{probability}",
        "{probabilty}",
        "[operations.update_opportunity.http]",
        "{probabilty} is no field",
    ),
    ("tryton", '= "{$version}"', '= "0"', "conditional", "{$version}"),
    ("tryton", 'reply.state = "/state"', "", "output.state", "where it is"),
    ("tryton", 'call = "get_opportunity" }', 'call = "update_opportunity" }', "read_back", "is not a read"),
    ("tryton", 'label = "private"', 'lable = "private"', "output.message", "unknown key `lable`"),
    ("tryton", '"TRYTON_PASSWORD"', '"UNSET_NAME"', "password_env", "UNSET_NAME_FILE"),
    ("tryton", 'kind = "http"', 'kind = "http"\nfrom = "a@b.example"', "from", "remove it"),
    ("tryton", "http://", "http://name:word@", "url", "without a user name"),
    ("smtp", 'maxItems = 25, role = "recipient" }', "maxItems = 25 }", "input.cc", 'role = "recipient"'),
    ("smtp", " single_line = true,", "", "input.subject", "single_line"),
    ("smtp", "input.cc =", "input.reply_to =", "input.reply_to", "remove it"),
]


class CatalogFaults(Case):
    def test_each_mistake_is_named_with_its_file_line_and_fix(self):
        self.set_variables(TRYTON_PASSWORD="unused")
        silent = self.stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        urls = {"tryton": f"http://127.0.0.1:{silent}/crm", "smtp": f"smtp://127.0.0.1:{silent}"}
        for system, old, new, line, words in MISTAKES:
            with self.subTest(new=new):
                self.connect(system, "--like", system, "--url", urls[system])
                try:
                    self.console.edit(system, old, new)
                    self.assert_fault(system, line, words)
                finally:
                    self.console.catalog(system).unlink()
