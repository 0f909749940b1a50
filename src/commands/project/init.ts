import { Refusal } from "../../base/refusal.ts";
import { createProject, defaultRoles, readProject } from "../../desk/projects/project.ts";
import { requireAddressPart } from "../../desk/seats/address.ts";
import { requirePolicyMaker } from "../../desk/seats/roles.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";

export default defineCommand({
  input: {
    project: field.positional("The project's name, which ends the address of each of its seats"),
    trunk: field.text("The branch of the primary checkout", { default: "main", placeholder: "BRANCH" }),
  },
  examples: ["deskmoot project init shop", "deskmoot project init shop --trunk master"],
  details: "It writes the roles main, coordinator and driver, makes no seat, and never replaces a project.",

  async run({ project, trunk }, context) {
    requireAddressPart("project", project);
    requireFilled({ trunk });
    const desk = await context.desk({ create: true });
    requirePolicyMaker(desk, context.env);

    if (!createProject(desk, { project, roles: defaultRoles(trunk) })) {
      throw new Refusal("exists", `The project ${project} exists already.`, {
        hint: `deskmoot project configure ${project} --repository <folder>`,
      });
    }
    return { ...readProject(desk, project), id: project };
  },

  text: ({ project }) => `${project}  created`,
});
