// Any account can take the name of a pipe whose daemon has ended. So before a word is said, each end proves that it knows
// the secret in the daemon's record, and thereby that it can read the state folder. A socket needs none: it lies in there.
import { nodeCrypto } from '../base/digest.ts';
import { limits } from '../base/limits.ts';
import type { Channel } from './channel.ts';
import type { Handshake, Message } from './messages.ts';

export function newSecret(): string {
  return nodeCrypto().randomBytes(32).toString('hex');
}

/** The role is part of it, so that neither end's proof can be sent back as the other's. */
function proofOf(secret: string, role: 'daemon' | 'client', nonces: unknown[]): string {
  return nodeCrypto()
    .createHmac('sha256', secret)
    .update(JSON.stringify([role, ...nonces]))
    .digest('hex');
}

function proves(message: Message, expected: string): message is Extract<Handshake, { kind: 'proof' }> {
  const given = Buffer.from(message.kind === 'proof' ? String(message.proof) : '');
  return given.length === expected.length && nodeCrypto().timingSafeEqual(given, Buffer.from(expected));
}

/** Closes the channel unless the returned function is called in time. */
function closeUnlessProven({ socket, closed }: Channel): () => void {
  const timer = setTimeout(() => socket.destroy(), limits.daemonProofMs);
  void closed.then(() => clearTimeout(timer));
  return () => clearTimeout(timer);
}

/** The client's side. Gives whether the other end is the daemon; if it is not, the channel is closed. */
export function verifyDaemon(channel: Channel, secret: string): Promise<boolean> {
  const nonce = newSecret();
  const onProven = closeUnlessProven(channel);
  return new Promise((resolve) => {
    void channel.closed.then(() => resolve(false));
    channel.onMessage = (answer) => {
      channel.onMessage = () => {};
      const nonces = [nonce, (answer as Handshake).nonce];
      if (!proves(answer, proofOf(secret, 'daemon', nonces))) return void channel.socket.destroy();
      onProven();
      channel.send({ kind: 'proof', proof: proofOf(secret, 'client', nonces) });
      resolve(true);
    };
    channel.send({ kind: 'challenge', nonce });
  });
}

/** The daemon's side. `admit` is called at once, since the client's next message may have come with its proof. */
export function verifyClient(channel: Channel, secret: string, admit: () => void): void {
  const onProven = closeUnlessProven(channel);
  const refuse = (): void => {
    channel.onMessage = () => {};
    const message = 'A newer scopefs runs this daemon, and takes no unproven connection. Use that one.';
    channel.send({ kind: 'refused', code: 'authentication_failed', message });
    channel.socket.end();
  };
  channel.onMessage = (challenge) => {
    if (challenge.kind !== 'challenge') return refuse();
    const nonces = [challenge.nonce, newSecret()];
    channel.onMessage = (answer) => {
      if (!proves(answer, proofOf(secret, 'client', nonces))) return refuse();
      onProven();
      admit();
    };
    channel.send({ kind: 'proof', nonce: nonces[1], proof: proofOf(secret, 'daemon', nonces) });
  };
}
