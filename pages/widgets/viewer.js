// Shows the message-passing viewer inside the app, and sends a learner's edits to Python.

export default function ({ parentElement, data: [data], setTriggerValue }) {
  const { walkthrough, done, ...options } = data;
  const root = parentElement.querySelector(".viewer");
  root.outbox ??= new Outbox(root);
  root.outbox.receive(done, setTriggerValue);
  const onEdit = data.teaching ? (edits) => root.outbox.send({ network: data.network, edits }) : null;
  showWalkthrough(root, JSON.parse(walkthrough), { ...options, onEdit });
  return () => root.stop?.();
}
