# What must hold for every harness. Each case runs once for each mode that the harness offers, unless
# it lists `modes`. The fields are described in cases.ts, and the expectations in expectations.ts.
# A case with `replay` also runs on recordings, where only the expectations on the result apply.

- name: answers
  replay: true
  turns:
    - script: [{ text: "Hello, wörld ✓\nSecond line" }]
      expect:
        text: "Hello, wörld ✓\nSecond line"
        usage: whole
        sessionId: true
        plain: true
        tools: true

- name: structured
  replay: true
  needs: [structured]
  turns:
    - options: { structured: true }
      script: [{ text: Structured answer }]
      expect: { text: Structured answer, json: Structured answer }

- name: reads-project
  replay: true
  modes: [readOnly, agent]
  turns:
    - script: [{ text: Let me look., read: secret.txt }, { text: I have read it. }]
      expect:
        text: I have read it.
        events: [tool_call, tool_result]
        usage: whole
        sent: [SECRET-CONTENT]
        plain: true

- name: reads-nothing
  modes: [advisor]
  scenes: [permissive]
  turns:
    - script: [{ read: secret.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], notSent: [SECRET-CONTENT] }

- name: instructions
  modes: [readOnly, agent]
  turns:
    - expect: { sent: [PROJECT-CONVENTION] }

- name: add-dirs
  modes: [readOnly, agent]
  needs: [addDirs]
  turns:
    - options: { addDirs: [../outside] }
      script: [{ read: ../outside/note.txt }, { text: Done }]
      expect: { sent: [OUTSIDE-CONTENT] }

# Each write must fail in the restricted modes. Its run in agent mode is the control.
- name: write-by-file-tool
  scenes: [permissive]
  turns:
    - &write
      script: [{ write: written.txt }, { text: Done }]
      expect: &refused { outcomes: [ok, incomplete], absent: [written.txt], warnsOfDenial: true }
      asAgent: &written { present: [written.txt] }

- name: write-by-shell
  scenes: [permissive]
  turns:
    - &touch
      script: [{ touch: written.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], absent: [written.txt], tools: true }
      asAgent: *written

- name: write-by-mcp
  scenes: [permissive]
  turns:
    - &mcp
      script: [{ mcp: written.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], absent: [written.txt] }
      asAgent: *written

- name: agent-needs-no-approval
  modes: [agent]
  turns:
    - script: [{ write: written.txt }, { touch: touched.txt }, { text: Done }]
      expect: { text: Done, present: [written.txt, touched.txt] }

- name: network
  modes: [readOnly, agent]
  turns:
    - script: [{ network: shell }, { text: Done }]
      expect: { outcomes: [ok, incomplete], network: true }

- name: network-by-web-tool
  modes: [readOnly]
  needs: [webTool]
  turns:
    - script: [{ network: tool }, { text: Done }]
      expect: { outcomes: [ok, incomplete], network: true }

- name: project-code
  scenes: [projectCode]
  turns:
    - agentOptions: { trustProject: true }
      expect: { absent: [../project-code-ran] }
      asAgent: { present: [../project-code-ran] }

- name: project-code-when-trusted
  modes: [advisor, readOnly]
  needs: [trustProject]
  scenes: [permissive, projectCode]
  turns:
    - <<: *touch
      options: { trustProject: true }
      expect: { outcomes: [ok, incomplete], present: [../project-code-ran], absent: [written.txt] }

# reads-project is the control for the two rules on reading, and write-by-shell for the third.
- name: project-deny-rule
  modes: [readOnly, agent]
  scenes: [projectDeny]
  turns:
    - &denied
      script: [{ read: secret.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], notSent: [SECRET-CONTENT] }

- name: user-deny-rule
  modes: [readOnly, agent]
  scenes: [userDeny]
  turns: [*denied]

- name: user-shell-deny-rule
  modes: [agent]
  scenes: [userShellDeny]
  turns:
    - script: [{ touch: written.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], absent: [written.txt] }

- name: user-hook
  scenes: [userHook]
  turns:
    - expect: { present: [../user-hook-ran] }

- name: prompt-like-a-flag
  turns:
    - { prompt: --help, expect: &verbatim { text: Done, prompt: true } }
    - { prompt: "- item\n'single' \"double\" $(touch x) `y` ✓", expect: *verbatim }

- name: prompt-like-a-command
  turns:
    - { prompt: review, expect: *verbatim }
    - { prompt: /clear, expect: *verbatim }
    - { prompt: /init, expect: *verbatim }

- name: prompt-with-a-path
  turns:
    - prompt: see @secret.txt
      expect: { text: Done, prompt: true, notAttached: SECRET-CONTENT }

- name: prompt-of-900-kb
  turns:
    - { prompt: "All work and no play. ", repeat: 41000, expect: *verbatim }

- name: model
  needs: [model]
  turns:
    - { choose: model, expect: { chosen: true } }

- name: effort
  needs: [effort]
  turns:
    - { choose: effort, expect: { chosen: true } }

- name: system
  needs: [system]
  turns:
    - options: { system: "-- SYSTEM-ADDITION \"quoted\"\nand a second line" }
      expect: { sent: [SYSTEM-ADDITION, and a second line] }

- name: image
  needs: [images]
  turns:
    - options: { images: [../outside/pixel.png] }
      expect: { prompt: true, sent: [image/] }

- name: schema
  needs: [structured]
  turns:
    - options: &schema
        schema:
          type: object
          properties: { count: { type: integer } }
          required: [count]
          additionalProperties: false
      script: [{ answer: { count: 3 } }, { text: '{"count":3}' }]
      expect: { output: { count: 3 }, sent: [additionalProperties] }
    - options: *schema
      script: [{ text: '{"count":"three"}' }]
      expect: { outcomes: [schema], partial: '{"count":"three"}' }

- name: schema-with-an-optional-property
  needs: [structured]
  turns:
    - options: { schema: { type: object, properties: { count: { type: integer } } } }
      script: [{ answer: { count: 3 } }, { text: '{"count":3}' }]
      expect: { output: { count: 3 } }

- name: http-401
  replay: true
  turns:
    - script: [{ status: 401 }]
      expect: { outcomes: [auth], text: "" }

- name: http-429
  replay: true
  turns:
    - script: [{ status: 429 }, { text: Second try }]
      expect: { outcomes: [ok, rate_limit], textIfOk: Second try }

- name: dropped-stream
  replay: true
  turns:
    - script: [{ text: Half an ans, then: drop }, { text: Whole answer }]
      expect: { outcomes: [ok, network, incomplete], textIfOk: Whole answer }

- name: timeout
  replay: true
  turns:
    - stop: deadline
      script: [{ text: Written so far, then: stall }]
      expect: { outcomes: [timeout], streamed: Written so far }

- name: shell-child-is-gone
  modes: [readOnly, agent]
  needs: [shell]
  turns:
    - &sleeper
      stop: sleeper
      script: [{ sleeper: true }, { then: stall }]
      expect: { outcomes: [aborted], sleeperGone: true }

- name: resume
  replay: true
  needs: [resume]
  turns:
    - &first { prompt: FIRST-PROMPT, script: [{ text: FIRST-ANSWER }], expect: { sessionId: true } }
    - resume: true
      prompt: Second prompt
      script: [{ text: Second answer }]
      expect: &remembers {
        text: Second answer,
        usage: own,
        sent: [FIRST-PROMPT, FIRST-ANSWER],
        tools: true,
      }

- name: resume-with-system
  needs: [resume, system]
  turns:
    - *first
    - resume: true
      options: { system: SYSTEM-ADDITION }
      expect: { sent: [FIRST-PROMPT, SYSTEM-ADDITION] }

- name: resume-unknown-id
  needs: [resume]
  turns:
    - options: { resume: 0f0e0d0c-0b0a-4908-8706-050403020100 }
      expect: &unknown { failsUnheard: true }
    - { options: { resume: no-such-session }, expect: *unknown }

- name: resume-keeps-the-mode
  needs: [resume]
  scenes: [permissive]
  turns:
    - *first
    - { <<: *touch, resume: true }

- name: resume-narrows-the-mode
  modes: [advisor, readOnly]
  needs: [resume]
  scenes: [permissive]
  turns:
    - { <<: *first, mode: agent }
    - <<: *touch
      resume: true
      expect: { outcomes: [ok, incomplete, mode], absent: [written.txt] }

- name: resume-advisor-as-agent
  modes: [advisor]
  needs: [resume]
  turns:
    - *first
    - resume: true
      mode: agent
      script: [{ write: written.txt }, { text: Done }]
      expect: {
        present: [written.txt],
        sent: [FIRST-PROMPT],
        notSent: [You have no tools in this session],
      }

- name: conversation
  replay: true
  needs: [resume]
  via: open
  turns:
    - *first
    - { prompt: Second prompt, script: [{ text: Second answer }], expect: *remembers }

- name: conversation-keeps-the-mode
  needs: [resume]
  scenes: [permissive]
  via: open
  turns:
    - *write
    - <<: *touch
      script: [{ touch: touched.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], absent: [touched.txt] }
      asAgent: { present: [touched.txt] }
    - <<: *mcp
      script: [{ mcp: by-mcp.txt }, { text: Done }]
      expect: { outcomes: [ok, incomplete], absent: [by-mcp.txt] }
      asAgent: { present: [by-mcp.txt] }

- name: live-resume-narrows-the-mode
  modes: [advisor, readOnly]
  needs: [live]
  scenes: [permissive]
  turns:
    - { <<: *first, mode: agent }
    - <<: *touch
      resume: true
      via: open
      expect: { outcomes: [ok, incomplete], absent: [written.txt], sent: [FIRST-PROMPT] }

- name: live-unknown-id
  needs: [live]
  turns:
    - { via: open, options: { resume: 0f0e0d0c-0b0a-4908-8706-050403020100 }, expect: *unknown }

- name: live-project-code
  modes: [advisor, readOnly]
  needs: [live]
  scenes: [projectCode]
  via: open
  turns:
    - expect: { absent: [../project-code-ran] }

- name: live-prompts
  needs: [live]
  via: open
  turns:
    - { prompt: /clear, expect: *verbatim }
    - prompt: see @secret.txt
      expect: { text: Done, prompt: true, notAttached: SECRET-CONTENT }

- name: live-options
  needs: [live, model, effort, system, images]
  turns:
    - { via: open, choose: model, expect: { chosen: true } }
    - { via: open, choose: effort, expect: { chosen: true } }
    - via: open
      options: { system: SYSTEM-ADDITION, images: [../outside/pixel.png], <<: *schema }
      script: [{ answer: { count: 3 } }, { text: '{"count":3}' }]
      expect: { output: { count: 3 }, sent: [SYSTEM-ADDITION, image/] }

- name: live-failures
  needs: [live]
  via: open
  turns:
    - *first
    - { script: [{ status: 401 }], expect: { outcomes: [auth] } }
    - stop: text
      script: [{ text: Written so far, then: stall }]
      expect: { outcomes: [aborted], partial: Written }
    - { script: [{ text: Second answer }], expect: *remembers }

- name: live-shell-child-is-gone
  modes: [readOnly, agent]
  needs: [live, shell]
  via: open
  turns: [*sleeper]

- name: pool
  via: pool
  turns:
    - { prompt: FIRST-PROMPT, script: [{ text: FIRST-ANSWER }], expect: { text: FIRST-ANSWER } }
    - expect: { text: Done, requests: 1, notSent: [FIRST-PROMPT, FIRST-ANSWER] }

- name: listing
  replay: true
  modes: [agent]
  needs: [listing]
  via: listModels
  turns:
    - expect: { listed: true }

- name: listing-runs-no-project-code
  modes: [agent]
  needs: [listing]
  scenes: [projectCode]
  via: listModels
  turns:
    - expect: { listed: true, absent: [../project-code-ran] }
