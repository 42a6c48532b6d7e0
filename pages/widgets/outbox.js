// The acts that a component has sent and Python has not yet taken. component.py puts this before each script.
//
// Streamlit keeps only the latest value that a component sends, so quick acts would replace each other on the way.
// All waiting acts are therefore sent together, and again, until Python says that they are done.

const RESEND_MS = 1500;
const SCRIPT_IDLE = "[data-test-script-state=notRunning]";

class Outbox {
  constructor(root, acts = []) {
    this.root = root;
    this.acts = acts;
    this.lastId = acts.at(-1)?.id ?? 0;
  }

  // Call this each time the component is drawn. It returns the acts that Python has taken since.
  receive(done, setTriggerValue) {
    const taken = this.acts.filter((act) => act.id <= done);
    this.acts = this.acts.filter((act) => act.id > done);
    this.lastId = Math.max(this.lastId, done);
    this.setTriggerValue = setTriggerValue;
    this.resendLater();
    return taken;
  }

  // The clock keeps the ids rising across a reload.
  send(act) {
    this.lastId = Math.max(this.lastId + 1, Date.now());
    this.acts.push({ ...act, id: this.lastId });
    this.flush();
  }

  flush() {
    if (this.acts.length) this.setTriggerValue("acts", [...this.acts]);
    this.resendLater();
  }

  // Sending while the script runs starts it again, so a slow script would never reach its end.
  resendLater() {
    clearTimeout(this.timer);
    if (!this.acts.length) return;
    this.timer = setTimeout(() => {
      if (!this.root.isConnected) return;
      if (document.querySelector(SCRIPT_IDLE)) this.flush();
      else this.resendLater();
    }, RESEND_MS);
  }
}
