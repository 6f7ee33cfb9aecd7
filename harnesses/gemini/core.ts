// The parts of Gemini CLI's core that our preload uses.
import type { Json } from "../definition.ts";
import type { ClientStream } from "../shared/preload.ts";

type Method<Result> = (...args: unknown[]) => Result;

export interface Part {
  text?: string;
}

interface CompletedCall {
  status: string;
  request: { callId: string; name: string };
  response: { data?: { isError?: boolean }; responseParts?: unknown };
}

interface Config {
  initialize: Method<Promise<void>>;
  getAgentSessionNoninteractiveEnabled(): boolean;
  getSessionId(): string;
  getModel(): string;
  resetNewSessionState(id: string): void;
  getHookSystem(): {
    fireSessionEndEvent(reason: "clear"): Promise<unknown>;
    fireSessionStartEvent(
      source: "startup",
    ): Promise<{ getAdditionalContext(): string | undefined } | undefined>;
  } | undefined;
}

export interface Client {
  config: Config;
  sendMessageStream(parts: Part[], ...rest: unknown[]): ClientStream;
  addHistory(content: { role: "user"; parts: Part[] }): Promise<void>;
  getChat(): { getHistory(): unknown[]; promptOriginalHistoryLength?: number };
  resetChat(): Promise<void>;
  getChatRecordingService():
    | { deleteCurrentSessionIfNotResumableAsync?(): Promise<void> }
    | undefined;
}

export interface Core {
  Config: { prototype: Config };
  GeminiClient: { prototype: Client };
  ChatRecordingService: { prototype: { initialize: Method<Promise<void>> } };
  Scheduler: {
    prototype: { schedule(calls: unknown, signal: AbortSignal): Promise<CompletedCall[]> };
  };
  ShellExecutionService: { cleanupAllActiveProcesses?: Method<Promise<void>> };
  ExecutionLifecycleService?: {
    onBackground?(listener: (task: { executionId: number; label: string }) => void): void;
    onExit(id: number, listener: () => void): void;
  };
  StreamJsonFormatter: {
    prototype: {
      emitEvent(event: Json): void;
      convertToStreamStats(metrics: unknown, durationMs?: number): Json;
    };
  };
  uiTelemetryService: {
    on(name: "update", listener: (event: { metrics: unknown }) => void): void;
    getMetrics(): unknown;
    clear(): void;
  };
  getAllMCPServerStatuses(): Map<string, string>;
  parseAndFormatApiError(error: unknown): string;
}
